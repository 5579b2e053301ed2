package dev.fenceline.cli.internal.command;

import static dev.fenceline.cli.internal.command.PtxScenario.BUMP;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sweeps, exclusions and shards. */
class JobsTest {
  private static final String COUNT = "red.global.add.u32 [words], 1;\n";

  @TempDir Path folder;

  @Test
  void aSweepEndsWithTheSmallestFailingSizeAndTheLinesThatNeverRan() throws IOException {
    String body =
        """
        setp.eq.u32 q, t, 1;
        @q fence.acq_rel.gpu;
        setp.eq.u32 q, t, 9;
        @q fence.sc.sys;
        setp.eq.u32 q, t, 2;
        @q st.global.u32 [words], b;
        """;
    Path scenario = PtxScenario.write(folder, "k", body);
    Call call = Call.of("check", scenario, "--sweep", "threads=4,1..3", "--sweep=blocks=1,2");
    assertThat(call.exit()).isEqualTo(1);
    assertThat(call.out().substring(call.out().indexOf("Sweep of")))
        .contains("8 sizes: 6 passed, 2 failed", "failing size: --set threads=3 --set blocks=2")
        .contains("fence.sc.sys")
        .doesNotContain("fence.acq_rel");
  }

  @Test
  void aPassOfOneBlockOrWarpSuggestsTheSweepThatFailsIt() throws IOException {
    Path scenario = PtxScenario.write(folder, "k", BUMP, "blocks: 1\nthreads: 1");
    assertThat(Call.of("check", scenario).out().replaceAll("\\s+", " "))
        .contains("--sweep blocks=1..3 --sweep threads=1,32,64");
    PtxScenario.write(folder, "k", COUNT, "blocks: 2\nthreads: 64");
    assertThat(Call.of("check", scenario).out()).contains("PASS").doesNotContain("--sweep");
  }

  @ParameterizedTest
  @CsvSource({"a.yaml, 2", "*.yaml, 1", "old, 1", "old/, 1", "**/old/**, 1", "old/b*, 2", "ld, 3"})
  void aGlobLeavesOutANameAPathOrAFolder(String glob, int left) throws IOException {
    PtxScenario.write(folder, "a", COUNT);
    PtxScenario.write(folder.resolve("old"), "b", COUNT);
    Files.writeString(folder.resolve("old/c.yml"), "[");
    assertThat(Call.of("check", folder, "--exclude", glob, "--format=json").results())
        .hasSize(left);
  }

  @ParameterizedTest
  @CsvSource({
    "check, --all, 2",
    "check, --all, 7",
    "simulate, --runs=4, 3",
    "simulate, --runs=4, 7"
  })
  void theShardsTogetherGiveTheWholeCall(String command, String option, int shards)
      throws IOException {
    PtxScenario.write(folder, "a", BUMP);
    PtxScenario.write(folder, "b", COUNT);
    Files.writeString(folder.resolve("c.yaml"), "[");
    List<Object> words = List.of(command, folder, option, "--sweep=threads=1,2", "--format=json");
    List<String> lines = new ArrayList<>();
    for (int shard = 1; shard <= shards; shard++) {
      List<Object> own = new ArrayList<>(words);
      own.add("--shard=" + shard + "/" + shards);
      Call call = Call.of(own.toArray());
      call.out().lines().forEach(lines::add);
      assertThat(call.out().isEmpty()).isEqualTo(shard > 5);
      assertThat(shard <= 5 || call.exit() == 0).isTrue();
    }
    assertThat(lines).hasSize(5).hasSameElementsAs(Call.of(words.toArray()).out().lines().toList());
  }

  @Test
  void spareShardsShareTheSeeds() throws IOException {
    Path scenario = PtxScenario.write(folder, "k", COUNT);
    List<String> shares = new ArrayList<>();
    for (int shard = 1; shard <= 3; shard++) {
      JsonNode result = simulate(scenario, "--runs=4", "--shard=" + shard + "/3");
      shares.add(result.get("firstRun") + "+" + result.get("executions"));
    }
    assertThat(shares).containsExactly("1+1", "2+1", "3+2");
    assertThat(simulate(scenario, "--runs=4", "--shard=2/3").get("traceHash"))
        .isEqualTo(simulate(scenario, "--seed=2", "--schedule=hunt").get("traceHash"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --sweep=gpus                      | write KEY=2..8
          --sweep=gpus=4..2                 | write 2..4
          --sweep=gpus=0..2                 | `gpus` must be at least 1
          --sweep=gpus=1,,2                 | a value is missing
          --sweep=n=1..2000000000           | the limit is 10000
          --sweep=n=1,2 --set=N=3           | is set twice
          --shard=0/2                       | `K` must be at least 1
          --shard=3/2                       | the limit is 2
          --shard=2                         | write K/N
          --exclude=[                       | not a glob
          --exclude=*                       | no input is left
          --shard=1/2 --write-baseline=b    | does not go with --shard
          """)
  void aMistakeGetsOneLine(String options, String message) {
    Call call = Call.of((Object[]) ("check xla.one-shot " + options).split(" "));
    assertThat(call.exit()).isEqualTo(2);
    assertThat(call.err()).contains(message).hasLineCount(1);
  }

  private static JsonNode simulate(Path scenario, String one, String other) throws IOException {
    return Call.of("simulate", scenario, one, other, "--format=json").results().get(0);
  }
}
