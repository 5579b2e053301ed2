package dev.fenceline.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import dev.fenceline.cli.internal.scenario.Given;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is settled before any search. */
class UsageTest {
  private static final Path LITMUS = Call.ROOT.resolve("scenarios/litmus/spin-flag.litmus");

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          chek x                         | unknown command `chek`; did you mean `check`?
          check x --timout 3             | unknown option `--timout`; did you mean `--timeout`?
          check                          | PATH
          check x --model tso            | --model: unknown model `tso`; use one of ptx, sc
          check x --format jsno          | did you mean `json`?
          check x --workers 0            | --workers: `workers` must be at least 1
          check x --bound many           | --bound: `bound` must be a whole number
          check x --timeout 0s           | --timeout: `0s` is not a time above zero
          check x --timeout 5parsecs     | is not a time
          check x --set gpus             | write KEY=VALUE
          check x --set gpus=-1          | --set gpus=-1: `gpus` must be at least 1
          check x --set a=1 --set A=2    | `A` is set twice
          check absent.yaml              | absent.yaml: no such file, folder or built-in kernel
          replay absent.witness          | absent.witness: cannot read it: no such file
          new ___                        | a name needs a letter
          """)
  void aMistakeGetsOneLine(String line, String message) {
    Call call = Call.of((Object[]) line.split(" "));
    assertThat(call.exit()).isEqualTo(2);
    assertThat(call.out()).isEmpty();
    assertThat(call.err()).contains(message).hasLineCount(1);
  }

  @ParameterizedTest
  @CsvSource({"500ms, 500", "90, 90000", "1.5M, 90000", "1m30s, 90000", "2 h, 7200000"})
  void readsDurations(String text, long millis) {
    assertThat(Durations.read(Given.in("test", text))).hasMillis(millis);
  }

  @Test
  void printsHelpAndVersion() {
    assertThat(Call.of("--help").out()).contains("check", "replay", "list", "new");
    assertThat(Call.of("check", "--help").out()).contains("--witness", "--format");
    assertThat(Call.of("--version").out()).matches("fenceline \\d+\\.\\d+\\.\\d+\\S*\\R");
    assertThat(Call.of().exit()).isEqualTo(2);
  }

  @Test
  void aFolderIsTakenInOrderAndALitmusTestOnlyThroughItsScenario() throws IOException {
    Files.createDirectories(folder.resolve("b c"));
    Files.copy(LITMUS, folder.resolve("b c/named.litmus"));
    Files.copy(LITMUS, folder.resolve("b c/bare.litmus"));
    Files.createSymbolicLink(folder.resolve("b c/loop"), folder);
    Files.writeString(folder.resolve("z.yaml"), "source: b c/named.litmus");
    Files.writeString(folder.resolve("a.json"), "{");
    Files.writeString(folder.resolve("big.yaml"), "kernel: k\ncommand: simulate");
    Files.writeString(folder.resolve(".hidden.yaml"), "");
    Files.writeString(folder.resolve("README.md"), "");

    Call call = Call.of("check", folder, "--format", "json");

    assertThat(call.column("file"))
        .containsExactly(folder + "/a.json", folder + "/b c/bare.litmus", folder + "/z.yaml");
    assertThat(call.column("verdict").lastIndexOf("error")).isZero();
    assertThat(call.err()).contains("big.yaml: skipped");
    assertThat(call.exit()).isEqualTo(2);
  }

  @Test
  void anEmptyFolderIsNoPass() {
    assertThat(Call.of("check", folder).exit()).isEqualTo(2);
  }

  @Test
  void aLitmusTestTakesNoSize() {
    assertThat(Call.of("check", LITMUS, "--set", "gpus=3").err()).contains("fixes its own threads");
  }

  @ParameterizedTest
  @CsvSource({"check, --witness", "check, --report", "simulate, --trace"})
  void anOutputReplacesOnlyAFileOfItsOwnKind(String command, String option) throws IOException {
    Path header = Files.writeString(folder.resolve("dep.hpp"), "#pragma once");
    Call refused = Call.of(command, LITMUS, option, header);
    assertThat(refused.err()).contains("would overwrite a file that is no");
    assertThat(refused.exit()).isEqualTo(2);
    assertThat(header).hasContent("#pragma once");

    Files.writeString(folder.resolve("k.ptx"), ".version 8.0 .entry k() { trap; }");
    Path failing =
        Files.writeString(folder.resolve("s.yaml"), "source: k.ptx\nlaunches: [{kernel: k}]");
    Path own = Files.createFile(folder.resolve("own"));
    for (int time = 0; time < 2; time++) {
      assertThat(Call.of(command, failing, option, own).err()).contains("Saved");
      assertThat(own).isNotEmptyFile();
    }
  }

  @Test
  void aWitnessNeverReplacesAnInput() throws IOException {
    Path test = Files.copy(LITMUS, folder.resolve("a.litmus"));
    Path scenario = Files.writeString(folder.resolve("a.json"), "{\"source\": \"a.litmus\"}");
    Path link = Files.createSymbolicLink(folder.resolve("link"), test);
    for (Path target : List.of(test, scenario, link)) {
      for (Path input : List.of(scenario, LITMUS)) {
        Call call = Call.of("check", input, "--witness", target);
        assertThat(call.err()).contains("would overwrite");
        assertThat(call.exit()).isEqualTo(2);
      }
    }
    assertThat(test).hasSameTextualContentAs(LITMUS);
  }

  @Test
  void aWitnessWithNoFolderIsRefusedBeforeTheSearch() {
    Call call = Call.of("check", LITMUS, "--witness", folder.resolve("absent/w"));
    assertThat(call.err()).contains("its folder does not exist");
    assertThat(call.out()).isEmpty();
  }

  @Test
  void newNeverOverwrites() throws IOException {
    Files.writeString(folder.resolve("MyRing.java"), "mine");
    assertThat(Call.of("new", folder.resolve("my-ring")).exit()).isEqualTo(2);
    assertThat(folder.resolve("MyRing.java")).hasContent("mine");
    assertThat(folder.resolve("my-ring.yaml")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({"my ring.yaml, MyRing", "kernel, MyKernel", "2-shot, My2Shot", "deep/er, deep/Er"})
  void newChoosesAClassNameThatCompiles(String name, String type) {
    assertThat(Call.of("new", folder.resolve(name)).exit()).isZero();
    assertThat(folder.resolve(type + ".java")).isRegularFile();
  }

  @Test
  void anInterruptedCallCoversNothingMore() throws IOException {
    Call call = Call.interruptedWhen(() -> true, "check", LITMUS, LITMUS, "--format=json");
    assertThat(call.column("verdict")).containsExactly("inconclusive", "inconclusive");
    assertThat(call.exit()).isEqualTo(3);
  }
}
