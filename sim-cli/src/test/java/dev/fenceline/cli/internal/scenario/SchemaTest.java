package dev.fenceline.cli.internal.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SchemaTest {
  private static final Path FILE = Call.ROOT.resolve("docs/scenario.schema.json");

  private static Schema schema() throws IOException {
    return SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7)
        .getSchema(Files.readString(FILE));
  }

  @Test
  void acceptsEveryShippedScenario() throws IOException {
    Schema schema = schema();
    List<Path> scenarios;
    try (Stream<Path> files = Files.walk(Call.ROOT.resolve("scenarios"))) {
      scenarios = files.filter(ScenarioReader::reads).toList();
    }
    assertThat(scenarios).isNotEmpty();
    for (Path scenario : scenarios) {
      assertThat(schema.validate(Files.readString(scenario), InputFormat.YAML))
          .as("%s", scenario)
          .isEmpty();
    }
  }

  @Test
  void acceptsFieldsAndSetup() throws IOException {
    String text =
        """
        source: k.cu
        buffers: {links: {type: ns::Link, count: 2, init: {to: data@i}}}
        setup: [{kernel: prepare, args: [links]}]
        launches: [{kernel: k, args: [{peers: [data@each], inner: {n: 1}, ...: 0}]}]
        """;
    assertThat(schema().validate(text, InputFormat.YAML)).isEmpty();
    assertThat(schema().validate(text.replace("kernel: prepare, ", ""), InputFormat.YAML))
        .isNotEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{gpus: 2}",
        "{kernel: k, source: K.java}",
        "{kernel: k, thread: 2}",
        "{kernel: k, gpus: 0}",
        "{kernel: k, expect: rce}",
        "{source: k.cu}"
      })
  void refusesMistakes(String text) throws IOException {
    assertThat(schema().validate(text, InputFormat.YAML)).isNotEmpty();
  }

  @Test
  void hasTheReadersKeysAndWords() throws IOException {
    JsonNode schema = new ObjectMapper().readTree(FILE.toFile());
    assertThat(schema.get("properties").fieldNames())
        .toIterable()
        .containsExactlyInAnyOrderElementsOf(ScenarioReader.KEYS);
    assertThat(schema.at("/properties/launches/items/properties").fieldNames())
        .toIterable()
        .containsExactlyInAnyOrderElementsOf(CudaPlanReader.LAUNCH_KEYS);
    JsonNode buffer = schema.at("/properties/buffers/additionalProperties/properties");
    assertThat(buffer.fieldNames())
        .toIterable()
        .containsExactlyInAnyOrderElementsOf(CudaPlanReader.BUFFER_KEYS);
    assertThat(buffer.at("/type/examples"))
        .map(JsonNode::asText)
        .containsExactlyInAnyOrderElementsOf(CudaPlan.TYPES);
    assertThat(schema.at("/properties/command/enum"))
        .map(JsonNode::asText)
        .isEqualTo(ScenarioReader.COMMANDS);
    assertThat(schema.at("/definitions/expected/anyOf/0/enum"))
        .map(JsonNode::asText)
        .isEqualTo(
            Stream.concat(
                    ExpectationReader.KERNEL_WORDS.stream(),
                    ExpectationReader.LITMUS_WORDS.stream())
                .toList());
  }
}
