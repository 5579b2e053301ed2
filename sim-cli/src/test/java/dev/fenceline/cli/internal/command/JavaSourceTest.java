package dev.fenceline.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JavaSourceTest {
  @TempDir Path folder;

  private Call check(String members, String keys) throws IOException {
    Files.writeString(
        folder.resolve("K.java"),
        "package a.b; import dev.fenceline.kernel.*;\npublic class K implements Kernel {\n\t"
            + members
            + "\n}");
    return Call.of("check", Files.writeString(folder.resolve("k.yaml"), "source: K.java\n" + keys));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          public void define(Host h) { h.lunch(); }      | K.java:3:32: cannot find symbol
          public void define(Host h) { int[] a = null; a[0]++; } | K.java:3:2: the kernel threw java.lang.Null
          K(int n) {} public void define(Host h) {}      | K.java:1:1: `K` needs a constructor
          static int n = Integer.parseInt("x"); public void define(Host h) {} | K.java:3:2: creating `K` threw java.lang.NumberFormat
          """)
  void aMistakeInTheKernelIsBadInputAtItsLine(String members, String message) throws IOException {
    Call call = check(members, "");
    assertThat(call.err()).startsWith(folder + "/" + message).hasLineCount(1);
    assertThat(call.exit()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          params: {count: 10}  | k.yaml:2:10: param `count` is `10`, but must be
          params: {cuont: 1}   | k.yaml:2:10: K has no param `cuont`; did you mean `count`?
          THREADS: 2000        | k.yaml:2:1: `threads` is 2000; the limit is 1024
          gpus: 1048577        | 1,048,576
          """)
  void aMistakeInASettingIsPlacedInTheScenario(String keys, String message) throws IOException {
    Call call =
        check(
            "public void define(Host h) { h.intParam(\"count\", 1, 1, 9, \"\");"
                + " h.launch(\"l\", t -> t.syncThreads()); }",
            keys);
    assertThat(call.err()).startsWith(folder.toString()).contains(message).hasLineCount(1);
    assertThat(call.exit()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"16", "'16'", "0x10", "16.0"})
  void aParamIsTheSameNumberHoweverItIsWritten(String number) throws IOException {
    Call call =
        check(
            "public void define(Host h) { h.require(false, \"got \" + h.intParam(\"n\", 1, 1, 99, \"\")); }",
            "params: {N: " + number + "}");
    assertThat(call.err()).contains("got 16");
  }

  @Test
  void runningOutOfMemoryIsInconclusive() throws IOException {
    Call call =
        check("public void define(Host h) { long[] all = new long[Integer.MAX_VALUE]; }", "");
    assertThat(call.out()).contains("memory ran out");
    assertThat(call.exit()).isEqualTo(3);
  }
}
