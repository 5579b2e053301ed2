package dev.fenceline.cli.internal.command;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.fenceline.cli.Call;
import dev.fenceline.internal.verify.Costs;
import dev.fenceline.internal.verify.Figure;
import dev.fenceline.internal.verify.Preset;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SimulateTest {
  private static final Path SCENARIOS = Call.ROOT.resolve("scenarios");

  @TempDir Path folder;

  private static Call simulate(Object... arguments) {
    return Call.of(Stream.concat(Stream.of("simulate"), Stream.of(arguments)).toArray());
  }

  private static JsonNode json(Object... arguments) throws IOException {
    return simulate(Stream.concat(Stream.of("--format=json"), Stream.of(arguments)).toArray())
        .results()
        .get(0);
  }

  private Path write(String text) throws IOException {
    return Files.writeString(folder.resolve("a.yaml"), text);
  }

  @Test
  void aSampleSaysThatItProvesNothing() throws IOException {
    Call call = simulate("xla.one-shot");
    assertThat(call.exit()).isZero();
    assertThat(call.out())
        .startsWith("PASS (sampled)")
        .contains("proves nothing", "not a prediction", "GPU 1", "launch xla.one-shot, repeat 2")
        .doesNotContain("Holds for");
    JsonNode result = json("xla.one-shot", "--runs=3");
    assertThat(result.path("coverage").asText()).isEqualTo("sampled");
    assertThat(result.path("executions").asLong()).isEqualTo(3);
    assertThat(result.path("virtualTimeNs").asLong()).isPositive();
    assertThat(result.path("events").asLong())
        .isGreaterThan(json("xla.one-shot").path("events").asLong());
  }

  @Test
  void aSeedGivesTheSameBytesForAnyWorkers() {
    for (String variant : List.of("repaired", "upstream")) {
      Function<Integer, Call> call =
          workers ->
              simulate(
                  "xla.one-shot",
                  "--set",
                  "variant=" + variant,
                  "--runs=20",
                  "--all",
                  "--format=json",
                  "--workers",
                  workers);
      assertThat(call.apply(1).out()).contains("traceHash");
      assertThat(List.of(call.apply(1), call.apply(3), call.apply(8))).containsOnly(call.apply(1));
    }
  }

  @Test
  void seedsDiffer() throws IOException {
    List<String> hashes = new ArrayList<>();
    for (int seed = 0; seed < 5; seed++) {
      hashes.add(json("xla.one-shot", "--seed", seed).path("traceHash").asText());
    }
    assertThat(hashes).doesNotHaveDuplicates();
  }

  @Test
  void thePrintedCommandRepeatsAFailureThatNeedsDelays() throws IOException {
    Path scenario = write("{kernel: xla.one-shot, threads: 2}");
    List<Object> options = List.of(scenario, "--set", "blocks=2", "--set", "sms=1");
    assertThat(json(options.toArray()).path("verdict").asText()).isEqualTo("pass");
    JsonNode found = json(Stream.concat(options.stream(), Stream.of("--runs=1000")).toArray());
    String command = found.path("repeatCommand").asText();
    assertThat(command).startsWith("fenceline simulate ").contains("--schedule only-");
    assertThat(found.at("/findings/0/message").asText()).contains("never got an SM");

    Object[] words = command.substring(command.indexOf("--set")).split(" ", -1);
    assertThat(
            json(Stream.concat(Stream.of(scenario), Stream.of(words)).toArray()).path("findings"))
        .isEqualTo(found.path("findings"));
  }

  @Test
  void aFindingThatNoRunShowsIsNotConfirmed() throws IOException {
    Call call = simulate(write("{kernel: xla.one-shot, expect: hang}"));
    assertThat(call.exit()).isEqualTo(3);
    assertThat(call.out()).contains("NOT CONFIRMED");
    assertThat(
            simulate(write("{kernel: xla.one-shot, params: {variant: upstream}, expect: pass}"))
                .exit())
        .isEqualTo(1);
  }

  @Test
  void aLitmusOutcomeIsAllowedOnceSeenAndNeverForbidden() throws IOException {
    Path weak = SCENARIOS.resolve("litmus/message-passing-relaxed.litmus");
    assertThat(simulate(weak, "--runs=300").out()).contains(": allowed", "To repeat");
    assertThat(simulate(weak, "--runs=30", "--model=sc").exit()).isEqualTo(3);
    assertThat(
            simulate(
                    SCENARIOS.resolve("litmus/message-passing-release-acquire.litmus"), "--runs=30")
                .out())
        .contains(": undecided");
    Path wrong =
        Files.writeString(
            folder.resolve("wrong.litmus"), Files.readString(weak).replace("exists", "~exists"));
    assertThat(simulate(wrong, "--runs=300").exit()).isEqualTo(1);
  }

  @Test
  void timeOutsExpireInVirtualTime() throws IOException {
    JsonNode nvshmem = json(SCENARIOS.resolve("simulate/nvshmem-time-out.yaml"));
    assertThat(nvshmem.path("virtualTimeNs").asLong()).isBetween(10_000_000_000L, 10_001_000_000L);
    assertThat(nvshmem.at("/timeouts/0").asText()).contains("NVSHMEM's ten seconds");
    assertThat(
            json(SCENARIOS.resolve("mscclpp/syncer-too-many-blocks.yaml"))
                .at("/timeouts/0")
                .asText())
        .contains("maxSpinCount of 100000000");
    assertThat(json("mscclpp.ll8", "--set", "maxSpinCount=50").path("timeouts")).isEmpty();
    JsonNode slow =
        json(
            write(
                "{kernel: mscclpp.ll8, gpus: 2, params: {maxSpinCount: 50}, machine: {preset: h100-node, peerLatencyNs: 100000}}"));
    assertThat(slow.at("/timeouts/0").asText()).contains("maxSpinCount of 50");
    assertThat(slow.path("verdict").asText()).isEqualTo("pass");
  }

  @Test
  void aMachineGivesDefaultSizes() throws IOException {
    assertThat(simulate("mscclpp.ll8", "--machine=H100-node").out()).contains("8 GPUs x");
    assertThat(simulate("mscclpp.ll8", "--machine=nvl72", "--set=gpus=12").out())
        .contains("12 GPUs x", "nvl72");
    assertThat(simulate("nccl.gin-barrier", "--machine=h100-rails", "--set=nodes=2").out())
        .contains("2 nodes x 8 GPUs");
    String manual = Files.readString(Call.ROOT.resolve("docs/simulator.md"));
    assertThat(json(write(manual.split("```(yaml|sh)?", -1)[3])).path("expectMet").asBoolean())
        .isTrue();
  }

  @Test
  void theManualAndTheSchemaHaveEveryFigure() throws IOException {
    String manual = Files.readString(Call.ROOT.resolve("docs/simulator.md"));
    JsonNode keys =
        new ObjectMapper()
            .readTree(Call.ROOT.resolve("docs/scenario.schema.json").toFile())
            .at("/properties/machine/anyOf/1/properties");
    assertThat(keys).hasSize(Figure.values().length + 1);
    for (Figure figure : Figure.values()) {
      assertThat(keys.has(figure.key())).as(figure.key()).isTrue();
      String values =
          Stream.of(Preset.values())
              .limit(figure.key().endsWith("Ns") ? 1 : 3)
              .map(preset -> " " + new Costs(preset, Map.of()).valueOf(figure) + " \\|")
              .collect(Collectors.joining());
      assertThat(manual).containsPattern("\\| `" + figure.key() + "`[^|]*\\|" + values);
    }
  }

  @Test
  void aTraceHasNestedSlicesAndArrowsBetweenThem() throws IOException {
    Path file = folder.resolve("trace.json");
    assertThat(simulate("xla.one-shot", "--set=blocks=2", "--runs=2", "--trace", file).exit())
        .isZero();
    Map<String, List<JsonNode>> byPhase = new HashMap<>();
    new ObjectMapper()
        .readTree(file.toFile())
        .get("traceEvents")
        .forEach(
            event ->
                byPhase
                    .computeIfAbsent(event.get("ph").asText(), unused -> new ArrayList<>())
                    .add(event));
    assertThat(byPhase.get("M"))
        .filteredOn(event -> event.get("name").asText().equals("thread_name"))
        .hasSize(4);
    List<JsonNode> slices = requireNonNull(byPhase.get("X"));
    for (JsonNode a : slices) {
      assertThat(slices)
          .noneMatch(
              b ->
                  a.get("tid").equals(b.get("tid"))
                      && ns(a, "ts") < ns(b, "ts")
                      && ns(b, "ts") < end(a)
                      && end(a) < end(b));
    }
    // Each block of each GPU hears from its twin in each of two launches.
    List<JsonNode> signals = requireNonNull(byPhase.get("s"));
    List<JsonNode> waits = requireNonNull(byPhase.get("f"));
    assertThat(signals).hasSize(8).hasSameSizeAs(waits);
    for (int i = 0; i < signals.size(); i++) {
      assertThat(signals.get(i).get("pid")).isNotEqualTo(waits.get(i).get("pid"));
      assertThat(ns(signals.get(i), "ts")).isLessThan(ns(waits.get(i), "ts"));
    }
  }

  private static long ns(JsonNode event, String key) {
    return Math.round(1000 * event.get(key).asDouble());
  }

  private static long end(JsonNode slice) {
    return ns(slice, "ts") + ns(slice, "dur");
  }

  @Test
  void theStrictProfileApplies() throws IOException {
    Path test = SCENARIOS.resolve("fabric/22-member-polls.litmus");
    assertThat(json(test, "--runs=50").path("findings")).isEmpty();
    assertThat(json(test, "--runs=50", "--strict").at("/findings/0/kind").asText())
        .isEqualTo("race");
  }

  @Test
  void aTraceNeverReplacesAnInput() throws IOException {
    Path scenario = write("kernel: xla.one-shot");
    assertThat(simulate(scenario, "--trace", scenario).exit()).isEqualTo(2);
    assertThat(simulate(scenario, scenario, "--trace", folder.resolve("t.json")).err())
        .contains("name one");
    assertThat(scenario).hasContent("kernel: xla.one-shot");
  }

  @Test
  void aWitnessOfARunReplays() {
    Path witness = folder.resolve("run.witness");
    assertThat(simulate("xla.one-shot", "--set=variant=upstream", "--witness", witness).exit())
        .isEqualTo(1);
    assertThat(Call.of("replay", witness).out()).contains("Sample: ", "Data race");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--seed=-1 | gpus: 2 | at least 0",
        "--runs=0 | gpus: 2 | at least 1",
        "--schedule=fast | gpus: 2 | is no schedule",
        "--machine=nvl27 | gpus: 2 | nvl72",
        "--all | machine: {peerGBps: 1} | needs a `preset`",
        "--all | machine: {preset: nvl72, peerLatency: 1} | did you mean `peerLatencyNs`",
        "--all | machine: {preset: nvl72, sms: 1} | top level",
        "--all | machine: {preset: nvl72, peerGBps: 0} | at least 1"
      })
  void refusesMistakes(String option, String line, String advice) throws IOException {
    Call call = simulate(write("kernel: xla.one-shot\n" + line), option);
    assertThat(call.exit()).isEqualTo(2);
    assertThat(call.err()).contains(advice);
  }
}
