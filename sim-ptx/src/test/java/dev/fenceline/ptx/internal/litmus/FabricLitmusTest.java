package dev.fenceline.ptx.internal.litmus;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.engine.enumerate.Enumerator;
import dev.fenceline.internal.engine.explore.Explorer;
import dev.fenceline.internal.engine.explore.Reductions;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The tests in scenarios/fabric, on each engine and in each profile. */
class FabricLitmusTest {
  private static final long WORK = 3_000_000;

  /** "racy" is allowed with a race; "allowed" and "forbidden" have none. */
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          01-push-and-flag, forbidden, forbidden,
          02-no-flush, racy, racy,
          03-source-read-only, racy, racy,
          04-no-fences, racy, racy,
          04-plain-acquire, racy, racy,
          05-wrong-direction, racy, racy,
          06-own-put, racy, racy,
          07-own-put-fenced, forbidden, forbidden,
          08-own-put-acquire-first, racy, racy, forbidden
          09-unstaged, racy, racy,
          10-staged, forbidden, forbidden,
          10-staged-by-member, forbidden, forbidden,
          11-staged-by-fabric-release, forbidden, racy,
          12-source-reused, racy, racy,
          12-source-reused-after-wait, forbidden, forbidden,
          13-get, forbidden, forbidden,
          14-get-plain-fences, racy, racy,
          14-get-not-flushed, racy, racy,
          15-two-puts, allowed, allowed,
          15-two-puts-flushed, forbidden, forbidden,
          16-put-then-get, allowed, allowed,
          16-put-then-get-fenced, forbidden, forbidden,
          17-two-reductions, forbidden, forbidden,
          18-replicas-apart, allowed, allowed,
          19-multicast-then-unicast, allowed, allowed,
          19-multicast-then-unicast-fenced, forbidden, forbidden,
          20-pull-reduction, forbidden, forbidden,
          21-reuse-no-fences, racy, racy,
          21-reuse-wrong-direction, racy, racy,
          21-reuse-fenced, forbidden, forbidden,
          22-member-polls, forbidden, racy,
          22-member-polls-no-barrier, racy, racy,
          23-put-as-flag, forbidden, forbidden,
          23-put-as-flag-fabric-fences, racy, racy,
          24-flush-is-no-barrier, racy, racy,
          bulk-store, forbidden, forbidden,
          bulk-store-source-read-only, racy, racy,
          bulk-store-latest-group, racy, racy,
          bulk-load, forbidden, forbidden,
          bulk-load-unfenced, racy, racy,
          """)
  void bothEnginesGiveTheVerdict(String name, String usual, String strict, @Nullable String merged)
      throws IOException {
    String text = Samples.fabric(name);
    Program program = Samples.read(text);
    Set<Assumption> merging = Grounds.profile(false);
    merging.add(Assumption.MERGED_FABRIC_FENCES);

    assertVerdict(program, Grounds.profile(false), usual);
    assertVerdict(program, Grounds.profile(true), strict);
    assertVerdict(program, merging, merged == null ? usual : merged);
    assertThat(Samples.check(text).verdict()).isEqualTo(Verdict.PASS);
  }

  private static void assertVerdict(Program program, Set<Assumption> readings, String expected) {
    Threads threads = new Threads(program.under(readings));
    SearchResults reference =
        search(
            threads,
            (interpreter, tally) ->
                new Enumerator(interpreter, Axioms.of(MemoryModel.PTX), any -> true, tally).run());
    assertThat(verdict(reference)).as("reference, %s", readings).isEqualTo(expected);
    for (boolean reduces : List.of(false, true)) {
      SearchResults explored =
          search(
              threads,
              (interpreter, tally) -> {
                Explorer.explore(interpreter, tally, new Reductions(reduces));
                // An outcome that needs load buffering is built from the explorer's doubt.
                for (SearchResults.Doubt doubt : List.copyOf(tally.doubts())) {
                  Explorer.buildLoadBuffering(interpreter, tally, doubt);
                }
              });
      assertThat(verdict(explored)).as("explorer, %s", readings).isEqualTo(expected);
      assertThat(explored.outcomes()).isEqualTo(reference.outcomes());
      assertThat(explored.findings().keySet()).isEqualTo(reference.findings().keySet());
      assertThat(explored.doubts().isEmpty() || !expected.equals("forbidden")).isTrue();
    }
  }

  private static String verdict(SearchResults tally) {
    assertThat(tally.outcomes()).isNotEmpty();
    assertThat(tally.gaps()).isEmpty();
    assertThat(tally.findings().keySet()).map(FindingKey::kind).isSubsetOf(FindingKind.RACE);
    if (tally.example() == null) {
      return tally.findings().isEmpty() ? "forbidden" : "forbidden, with a race";
    }
    return tally.findings().isEmpty() ? "allowed" : "racy";
  }

  private static SearchResults search(
      Threads threads, BiConsumer<Interpreter, SearchResults> engine) {
    SearchResults tally = new SearchResults(threads, new SearchResults.Listener() {});
    Semantics semantics = new Semantics(threads, MemoryModel.PTX, List.of());
    engine.accept(
        new Interpreter(
            threads, semantics, new AccessPartition(), 2, new Budget(() -> false, WORK)),
        tally);
    return tally;
  }
}
