package dev.fenceline.ptx.internal.litmus;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Reads and checks litmus tests for the tests. */
final class Samples {
  static final Path ROOT = Path.of(System.getProperty("fenceline.root"));

  private Samples() {}

  static List<Path> shipped() throws IOException {
    try (Stream<Path> files = Files.list(ROOT.resolve("scenarios/litmus"))) {
      return files.filter(file -> file.toString().endsWith(".litmus")).sorted().toList();
    }
  }

  static String fabric(String name) throws IOException {
    return Files.readString(ROOT.resolve("scenarios/fabric/" + name + ".litmus"));
  }

  static Program read(String text) {
    return LitmusReader.read("some folder/t.litmus", text);
  }

  static Report check(Path file) throws IOException {
    return check(Files.readString(file));
  }

  static Report check(String text) {
    return Verifier.check(read(text), Options.DEFAULT);
  }

  /** Whether the condition holds as written, over all executions. */
  static boolean holds(Report report) {
    assertThat(report.coverage()).as("%s", report.caveats()).isEqualTo(Report.Coverage.EXHAUSTIVE);
    return report.answer().holds();
  }

  static boolean hangs(Report report) {
    return report.findings().stream().anyMatch(finding -> finding.kind() == FindingKind.HANG);
  }
}
