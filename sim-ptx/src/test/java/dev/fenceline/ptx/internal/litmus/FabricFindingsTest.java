package dev.fenceline.ptx.internal.litmus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What reports and errors say of transfers and mbarriers. */
class FabricFindingsTest {
  private static final String MEMORY =
      "s=1 @ shared; t @ shared; b @ shared; m @ multicast aliases x, y";

  /** The last column is the line of each change, so there is no other cause. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          02-no-flush # no flush between the put # 6
          03-source-read-only # (flushSmem) does not complete one # 6
          04-no-fences # no Fabric-to-Generic release fence after the flush # 6 8
          04-plain-acquire # no Fabric-to-Generic acquire fence # 9
          05-wrong-direction # :8 is a Generic-to-Fabric release fence # 6 9
          08-own-put-acquire-first # acquire fence after the release fence # 10
          09-unstaged # no async proxy fence # 7
          12-source-reused # call flushSmem # 9
          14-get-not-flushed # no flush between the get # 13
          14-get-plain-fences # no Generic-to-Fabric acquire fence # 6 10
          21-reuse-no-fences # no Generic-to-Fabric release fence after the load # 6 9
          22-member-polls-no-barrier # :5 can come too early # 7
          23-put-as-flag-fabric-fences # Add fence.release.sys # 6 9
          24-flush-is-no-barrier # a flush is no barrier # 7
          bulk-load-unfenced # no async proxy fence # 11
          bulk-store-source-read-only # (cp.async.bulk.wait_group) # 7
          """)
  void aRaceNamesWhatIsMissingAndWhere(String name, String words, String lines) throws IOException {
    List<Diagnosis> findings = Samples.check(Samples.fabric(name)).findings();
    assertThat(findings)
        .singleElement()
        .extracting(Diagnosis::missingLink)
        .asString()
        .contains(words);
    assertThat(findings.get(0).links().stream().map(link -> String.valueOf(link.site().line())))
        .containsExactly(lines.split(" ", -1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          mbarrier.init b, 1 # mbarrier.arrive b # MISUSE # use of an mbarrier before its init
          mbarrier.init b, 1; bar.sync 0; mbarrier.inval b # bar.sync 0; mbarrier.arrive b # MISUSE # invalidation of an mbarrier without a sync
          mbarrier.init b, 1; bar.sync 0; mbarrier.inval b # bar.sync 0; st.weak b, 1 # MISUSE # reuse of an mbarrier's shared memory
          mbarrier.init b, 1; bar.sync 0; mbarrier.inval b; mbarrier.init b, 1 # bar.sync 0; mbarrier.arrive b # MISUSE # reuse of an mbarrier's shared memory
          mbarrier.init b, 1; bar.sync 0; mbarrier.arrive b # bar.sync 0; ld.weak r0, b # MISUSE # ordinary access to an mbarrier
          mbarrier.init b, 1; fabric.try_put x, s, b; fabric.submit; mbarrier.arrive b # mov r0, 0 # MISUSE # the phase can end before the data has moved
          mbarrier.init b, 1; fabric.try_put x, s, b; fabric.submit # mov r0, 0 # MISUSE # exit with work outstanding
          mbarrier.init b, 3; mbarrier.arrive b; mbarrier.wait b, 0 # mov r0, 0 # HANG # lacks 2 arrivals of the 3
          mbarrier.init b, 1; flush b; mbarrier.wait b, 1 # mov r0, 0 # HANG # stays in phase 1: it lacks 1 arrival of the 1
          mbarrier.init b, 1; mbarrier.arrive.expect_tx b, 16; cp.async.bulk t, x, b; mbarrier.wait b, 0 # mov r0, 0 # HANG # it lacks transfers
          mbarrier.init b, 1; bar.sync 0; flush b; flush b # bar.sync 0; mbarrier.wait b, 0 # HANG # missed a whole phase
          """)
  void aFaultOfAnMbarrierIsNamed(String first, String second, FindingKind kind, String words) {
    Report report = Samples.check(block(MEMORY, first, second));
    assertThat(report.verdict()).isEqualTo(Verdict.FAIL);
    assertThat(report.findings())
        .noneMatch(finding -> finding.kind() == FindingKind.RACE)
        .filteredOn(finding -> finding.kind() == kind)
        .map(finding -> finding.message() + finding.missingLink())
        .anyMatch(text -> text.contains(words));
    assertThat(report.toString()).as("an mbarrier's bits").doesNotContainPattern("[0-9]{12}");
  }

  @Test
  void aTraceShowsTransfersAndMbarriersInWords() throws IOException {
    assertThat(Samples.check(Samples.fabric("03-source-read-only")).text())
        .contains(
            "initialise mbarrier b",
            "issue a put, counted on mbarrier b",
            "wait until transfers have read their sources",
            "Fabric-to-Generic release fence",
            "phase 0 ends once its transfers are complete",
            "write 1 to x (fabric proxy)",
            "the put is complete");
  }

  @Test
  void aReleasingArrivalOrdersThreads() {
    String init = "mbarrier.init b, 1; bar.sync 0; st.weak z, 1; ";
    String waiter = "bar.sync 0; mbarrier.wait b, 0; ld.weak r0, z";
    assertThat(Samples.check(block(MEMORY, init + "mbarrier.arrive b", waiter)).findings())
        .isEmpty();
    assertThat(Samples.check(block(MEMORY, init + "mbarrier.arrive.relaxed b", waiter)).findings())
        .map(Diagnosis::kind)
        .containsExactly(FindingKind.RACE);
  }

  @Test
  void aFabricReleaseDoesNotStageABulkCopy() {
    String code =
        "st.weak s, 2; fence.proxy.fabric::generic.release; cp.async.bulk x, s; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0";
    assertThat(Samples.check(block(MEMORY, code)).findings())
        .map(Diagnosis::kind)
        .containsExactly(FindingKind.RACE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          b @ shared # fabric.try_put x, s, b # declare it as `s @ shared`
          b @ shared # fabric.try_put b, b, b # a global location is needed
          b @ shared # fabric.try_put.multimem x, b, b # `x` is not a multicast endpoint
          b @ shared # fabric.try_red x, b, b # needs a reduction
          b @ shared # fabric.try_putt x, b, b # did you mean `try_put`
          b @ shared # cp.async.bulk b, x # takes 3 operands
          b @ shared # fence.proxy.generic::fabric # needs an order
          b @ shared # fence.proxy.async.shared::cta # cannot take `.shared::cta`
          b @ local # flush b # write `s @ shared`
          b @ shared; y @ generic aliases b # flush b # a global location is needed
          m @ multicast aliases x, x # mov r0, 0 # already a replica
          m @ multicast aliases x, y # ld.weak r0, m # `m` is a multicast endpoint
          m @ generic aliases x, y # ld.weak r0, m # only a multicast endpoint
          """)
  void aMistakeIsNamed(String memory, String code, String words) {
    assertThatThrownBy(() -> Samples.read(block(memory, code)))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(words);
  }

  @Test
  void sharedMemoryHasNoFinalValue() {
    assertThatThrownBy(() -> Samples.read(block(MEMORY, "st.weak s, 2") + "exists (s == 2)"))
        .hasMessageContaining("load it into a register");
  }

  /** A test of one CTA, with each thread's instructions separated by semicolons. */
  private static String block(String memory, String... threads) {
    List<List<String>> columns = new ArrayList<>();
    for (String thread : threads) {
      columns.add(List.of(("P" + columns.size() + "@cta 0,gpu 0;" + thread).split(";", -1)));
    }
    int rows = columns.stream().mapToInt(List::size).max().orElseThrow();
    return Stream.iterate(0, row -> row < rows, row -> row + 1)
        .map(
            row ->
                columns.stream()
                    .map(cells -> row < cells.size() ? cells.get(row) : "")
                    .collect(Collectors.joining("|", "", ";\n")))
        .collect(Collectors.joining("", "PTX t\n{ " + memory + " }\n", ""));
  }
}
