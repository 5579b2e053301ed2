package dev.fenceline.cli.internal.repair;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.scenario.ScenarioReader;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Trace;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A CUDA source, and findings on its lines as an explanation would give them. No compiler runs. */
final class WrittenKernel {
  final Path path;
  final Sources sources;
  private final List<String> lines;

  WrittenKernel(Path folder, String text) throws IOException {
    path = Files.writeString(folder.resolve("k.cu"), text);
    lines = text.lines().toList();
    Path scenario =
        Files.writeString(
            folder.resolve("k.yaml"),
            "source: k.cu\nlaunches:\n  - {kernel: k, blocks: 2, threads: 2}\n");
    sources = new Sources(ScenarioReader.read(scenario), () -> "");
  }

  /** The first line with each piece of code: that of the access, and then its callers. */
  Site at(String... chain) {
    List<Site.Frame> frames = new ArrayList<>();
    for (String code : chain) {
      int line =
          1
              + IntStream.range(0, lines.size())
                  .filter(at -> lines.get(at).contains(code))
                  .findFirst()
                  .orElseThrow();
      frames.add(new Site.Frame("k.cu", line, "", code, path.toString()));
    }
    return new Site(frames, 0);
  }

  Diagnosis finding(FindingKind kind, List<Site> sites, Defect... defects) {
    return Diagnosis.of(
            kind,
            "It fails.",
            sites.stream().map(site -> new Diagnosis.Party("a thread", "is here", site)).toList(),
            Stream.of(defects)
                .filter(defect -> !defect.why().isEmpty())
                .map(defect -> new Diagnosis.Link(defect.why(), "Do as usual.", null))
                .toList(),
            new Trace(List.of()))
        .withDefects(List.of(defects));
  }

  /** Between a plain write and a plain read of one launch. */
  Diagnosis race(String write, String read, Scope distance, Defect... more) {
    Defect race =
        new Defect.Unordered(
            new Defect.Access(at(write), Defect.Access.Kind.PLAIN, true, "k", null),
            new Defect.Access(at(read), Defect.Access.Kind.PLAIN, false, "k", null),
            distance,
            distance == Scope.CTA,
            Defect.Launches.SAME);
    return finding(
        FindingKind.RACE,
        List.of(at(write), at(read)),
        Stream.concat(Stream.of(race), Stream.of(more)).toArray(Defect[]::new));
  }

  /** A relaxed access that needs an order. */
  static Defect weak(Site site, InstructionOrdering.Kind kind, Order needed) {
    InstructionOrdering has =
        new InstructionOrdering(kind, Order.RELAXED, Scope.GPU, Proxy.GENERIC, Proxy.GENERIC);
    return new Defect.WeakOrder("No " + needed + ".", site, has, needed, Scope.GPU);
  }

  /** The source with the likeliest fix made. */
  String mended(Diagnosis finding) {
    return Candidates.of(finding, sources).get(0).patch().text(sources.file(path).orElseThrow());
  }
}
