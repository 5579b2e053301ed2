package dev.fenceline.cli.internal.repair;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.source.Patch;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.kernel.Scope;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FixSearchTest {
  private static final String SOURCE =
      """
      __global__ void k(int* a, int* b, int* c) {
        int t = threadIdx.x;
        a[t] = 1;
        b[t] = a[1 - t];
        c[t] = 2;
        t = c[1 - t];
      }
      """;

  @TempDir Path folder;

  private static Report report(Verdict verdict, Diagnosis... findings) {
    return Report.builder("k", MemoryModel.PTX)
        .verdict(verdict)
        .findings(List.of(findings))
        .build();
  }

  /**
   * @param checker is given the patched source, and gives null if it does not build
   */
  private static FixSearch.Result search(
      WrittenKernel kernel, int most, Function<String, Report> checker) {
    FixSearch.Trials trials =
        new FixSearch.Trials() {
          private int made;

          @Override
          public Optional<Report> check(Patch patch) {
            made++;
            return Optional.ofNullable(checker.apply(patch.text(patch.files().get(0))));
          }

          @Override
          public boolean mayGoOn() {
            return made < most;
          }

          @Override
          public boolean gaveUp() {
            return false;
          }
        };
    return new FixSearch(report(Verdict.FAIL, first(kernel)), kernel.sources, trials).run();
  }

  private static Diagnosis first(WrittenKernel kernel) {
    return kernel.race(
        "a[t]",
        "b[t]",
        Scope.CTA,
        new Defect.NoBarrier("No block barrier.", kernel.at("a[t]"), kernel.at("b[t]")));
  }

  @Test
  void aFixThatFailedIsNotShown() throws IOException {
    WrittenKernel kernel = new WrittenKernel(folder, SOURCE);
    Report report = search(kernel, 100, text -> report(Verdict.FAIL, first(kernel))).report();
    assertThat(report.text())
        .contains("Why: No block barrier.", "none of them passes")
        .doesNotContain("Fix:");
  }

  @Test
  void aLastTryThatDoesNotBuildIsNotShownAsUntried() throws IOException {
    assertThat(search(new WrittenKernel(folder, SOURCE), 1, text -> null).report().text())
        .doesNotContain("Add `__syncthreads();` before this line.");
  }

  @Test
  void theNextCandidateTakesTheirPlace() throws IOException {
    WrittenKernel kernel = new WrittenKernel(folder, SOURCE);
    FixSearch.Result result =
        search(
            kernel,
            100,
            text ->
                text.contains("__syncwarp")
                    ? report(Verdict.PASS)
                    : report(Verdict.FAIL, first(kernel)));
    assertThat(result.report().text())
        .contains("Fix: Add `__syncwarp();`", "the check passes")
        .doesNotContain("__syncthreads");
  }

  @Test
  void aSecondBugGetsASecondEdit() throws IOException {
    WrittenKernel kernel = new WrittenKernel(folder, SOURCE);
    Report second = report(Verdict.FAIL, kernel.race("c[t]", "t = c", Scope.CTA));
    Function<String, Report> checker =
        text ->
            !text.contains("();\n  b[t]")
                ? report(Verdict.FAIL, first(kernel))
                : text.contains("();\n  t = c") ? report(Verdict.PASS) : second;
    assertThat(search(kernel, 100, checker).passing().orElseThrow().steps())
        .map(step -> step.at().line())
        .containsExactly(4, 6);

    FixSearch.Result hurried = search(kernel, 1, checker);
    assertThat(hurried.passing()).isEmpty();
    assertThat(hurried.report().findings().get(0).trial())
        .isEqualTo(Diagnosis.Trial.ANOTHER_FAILURE);
  }

  @Test
  void aCheckThatDecidesNothingIsNoPass() throws IOException {
    FixSearch.Result result =
        search(new WrittenKernel(folder, SOURCE), 100, text -> report(Verdict.INCONCLUSIVE));
    assertThat(result.passing()).isEmpty();
    assertThat(result.report().findings().get(0).trial()).isEqualTo(Diagnosis.Trial.UNDECIDED);
  }

  @Test
  void withNoTimeTheFirstCandidateIsShownAsUntried() throws IOException {
    assertThat(
            search(new WrittenKernel(folder, SOURCE), 0, text -> report(Verdict.PASS))
                .report()
                .text())
        .contains("Fix: Add `__syncthreads();` before this line.", "The fix was not tried.");
  }
}
