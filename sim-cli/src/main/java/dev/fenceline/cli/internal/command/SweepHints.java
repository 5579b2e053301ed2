package dev.fenceline.cli.internal.command;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Resizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Says which sweep could change a pass at one block or one warp. */
final class SweepHints {
  private SweepHints() {}

  static Report added(Report report, Program program, Resizer resizer) {
    if (report.verdict() != Verdict.PASS || report.answer() != null) {
      return report;
    }
    Map<String, Integer> sizes = resizer.sizes();
    List<Launch> kernels =
        program.launches().stream()
            .filter(launch -> !launch.isHarness() && !launch.blocks().isEmpty())
            .toList();
    List<String> parts = new ArrayList<>();
    List<String> sweeps = new ArrayList<>();
    if (sizes.getOrDefault("blocks", 0) == 1
        && kernels.stream().allMatch(launch -> launch.blocks().size() == 1)) {
      parts.add("block");
      sweeps.add("--sweep blocks=1..3");
    }
    int threads = sizes.getOrDefault("threads", 0);
    if (threads >= 1
        && threads <= Machine.WARP
        && kernels.stream()
            .allMatch(launch -> launch.blocks().get(0).threads().size() <= Machine.WARP)) {
      parts.add("warp");
      sweeps.add("--sweep threads=" + (threads < Machine.WARP ? threads + "," : "") + "32,64");
    }
    if (parts.isEmpty()) {
      return report;
    }
    List<String> notes = new ArrayList<>(report.notes());
    notes.add(
        "one %s cannot show a bug between two; if the kernel takes more, try %s"
            .formatted(String.join(" of one ", parts), String.join(" ", sweeps)));
    return report.toBuilder().notes(notes).build();
  }
}
