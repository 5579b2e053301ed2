package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fenceline.check.Verdict;
import dev.fenceline.cli.Call;
import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.ScenarioReader;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NvccTest {
  @TempDir Path root;

  private Program build(Path folder, String keys, Map<String, String> environment)
      throws IOException {
    Scenario scenario =
        ScenarioReader.read(
            Files.writeString(folder.resolve("s.yaml"), "source: k.cuh\ngpus: 1\n" + keys));
    return build(scenario, environment);
  }

  private static Program build(Scenario scenario, Map<String, String> environment) {
    return new CudaPrograms(
            scenario, (Source.Cuda) scenario.source(), environment, InputClock.unwatched())
        .build();
  }

  private Map<String, String> withNvcc() {
    String path = System.getenv("PATH");
    assumeTrue(
        Stream.of(path.split(File.pathSeparator, -1))
            .anyMatch(entry -> Files.isExecutable(Path.of(entry, "nvcc"))),
        "nvcc is not on the PATH");
    return Map.of("PATH", path, "XDG_CACHE_HOME", root.resolve("cache").toString());
  }

  private List<Path> cached() throws IOException {
    try (Stream<Path> files = Files.walk(root.resolve("cache"))) {
      return files.filter(Files::isRegularFile).toList();
    }
  }

  private static Verdict verdict(Program program) {
    return Verifier.check(program, Options.DEFAULT).verdict();
  }

  @Test
  void saysWhatToInstall() throws IOException {
    Files.writeString(root.resolve("k.cuh"), "");
    assertThatThrownBy(() -> build(root, "launches: [{kernel: k}]", Map.of()))
        .isInstanceOf(UnavailableException.class)
        .hasMessageContaining("Install the CUDA Toolkit");
  }

  @Test
  void instantiatesAHeaderAndNoticesAChangeInWhatItIncludes() throws IOException {
    Map<String, String> environment = withNvcc();
    Path folder = Files.createDirectories(root.resolve("a $HOME, é/include")).getParent();
    Files.writeString(
        folder.resolve("k.cuh"),
        "\uFEFF#include <limit.h>\r\ntemplate <class T, int N> __global__ void k() { if (N + sizeof(TEXT) > LIMIT) __trap(); }",
        StandardCharsets.UTF_16LE);
    Files.writeString(folder.resolve("include/limit.h"), "#define LIMIT 10");
    String keys =
        "include: include\nparams: {TEXT: '\"$HOME, b\"'}\nlaunches: [{kernel: 'k<unsigned short*, gpus>'}]";
    assertThat(verdict(build(folder, keys, environment))).isEqualTo(Verdict.PASS);

    Path entry = cached().get(0);
    Files.writeString(entry, Files.readString(entry).replace("ret;", "trap;"));
    assertThat(verdict(build(folder, keys, environment)))
        .as("from the cache")
        .isEqualTo(Verdict.FAIL);

    Files.writeString(folder.resolve("include/limit.h"), "#define LIMIT 11");
    assertThat(verdict(build(folder, keys, environment))).isEqualTo(Verdict.PASS);
    assertThat(cached()).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"arch: sm_90a", "nvccFlags: ['-gencode arch=compute_90a,code=sm_90a']"})
  void noticesAnEditThatOnlyTheChosenArchitectureSees(String choice) throws IOException {
    Map<String, String> environment = withNvcc();
    String source = "__global__ void k() {\n#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n%s\n#endif\n}";
    String keys = choice + "\nlaunches: [{kernel: k}]";
    Files.writeString(root.resolve("k.cuh"), source.formatted(""));
    assertThat(verdict(build(root, keys, environment))).isEqualTo(Verdict.PASS);
    Files.writeString(root.resolve("k.cuh"), source.formatted("__trap();"));
    assertThat(verdict(build(root, keys, environment))).isEqualTo(Verdict.FAIL);
  }

  @Test
  void aParamLeavesOtherUsesOfItsNameAlone() throws IOException {
    Map<String, String> environment = withNvcc();
    Files.writeString(root.resolve("pack.h"), "#pragma once\ntemplate <int N> struct Pack {};");
    Files.writeString(
        root.resolve("k.cuh"),
        """
        // Caf\u00e9, in Windows-1252.
        #include "pack.h"
        template <int M> struct Own {};
        __global__ void k() { if (N != 4) __trap(); }
        """,
        StandardCharsets.ISO_8859_1);
    String keys = "params: {N: 4, M: 2}\nlaunches: [{kernel: k, threads: M}]";
    assertThat(verdict(build(root, keys, environment))).isEqualTo(Verdict.PASS);
  }

  @Test
  void aParamThatThePreprocessorTestsIsNeverDropped() throws IOException {
    Map<String, String> environment = withNvcc();
    Files.writeString(
        root.resolve("k.cuh"),
        "template <int M> struct Own {};\n__global__ void k() {\n#ifdef M\n__trap();\n#endif\n}");
    assertThatThrownBy(
            () -> build(root, "params: {M: 2}\nlaunches: [{kernel: k, threads: M}]", environment))
        .hasMessageContaining("k.cuh(1): error");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void ctrlCKillsNvcc() throws Exception {
    Path pid = root.resolve("pid");
    Path nvcc =
        Files.writeString(
            root.resolve("nvcc"), "#!/bin/sh\necho $$ > new; mv new pid; exec sleep 600\n");
    assertThat(nvcc.toFile().setExecutable(true)).isTrue();
    Files.writeString(root.resolve("k.cuh"), "");
    Scenario scenario =
        ScenarioReader.read(
            Files.writeString(root.resolve("s.yaml"), "source: k.cuh\nlaunches: [{kernel: k}]"));
    InputClock clock =
        new InputClock(
            Duration.ofMinutes(1), () -> Files.exists(pid), Parallelism.ALONE.progress());
    Map<String, String> environment =
        Map.of("PATH", root + File.pathSeparator + System.getenv("PATH"));

    assertThatThrownBy(
            new CudaPrograms(scenario, (Source.Cuda) scenario.source(), environment, clock)::build)
        .isInstanceOf(StoppedException.class)
        .hasMessage("interrupted while compiling with nvcc");
    Optional<ProcessHandle> left = ProcessHandle.of(Long.parseLong(Files.readString(pid).strip()));
    if (left.isPresent()) {
      assertThat(left.get().onExit().get(1, TimeUnit.MINUTES).isAlive()).isFalse();
    }
  }

  @Test
  void theManualsWalkThroughHolds() throws IOException {
    withNvcc();
    String manual = Files.readString(Call.ROOT.resolve("docs/cuda.md"));
    Path source =
        Files.copy(Call.ROOT.resolve("scenarios/cuda/exchange.cu"), root.resolve("exchange.cu"));
    assertThat(Files.readString(source)).contains(block(manual, "cuda"));
    Scenario scenario =
        ScenarioReader.read(Files.writeString(root.resolve("mine.yaml"), block(manual, "yaml")));
    assertThat(
            Stream.of(
                    List.<String>of(),
                    List.of("fixed=1"),
                    List.of("FIXED=1", "repeat=3", "threads=1"))
                .map(
                    options ->
                        build(scenario.with(Setting.fromOptions(options), List.of()), withNvcc()))
                .map(NvccTest::verdict))
        .containsExactly(Verdict.FAIL, Verdict.PASS, Verdict.FAIL);
  }

  private static String block(String manual, String language) {
    int start = manual.indexOf('\n', manual.indexOf("```" + language)) + 1;
    return manual.substring(start, manual.indexOf("```", start));
  }

  @Test
  void passesOnTheCompilersErrors() throws IOException {
    Map<String, String> environment = withNvcc();
    Files.writeString(root.resolve("k.cuh"), "\n__global__ void k() { missing(); }");
    assertThatThrownBy(() -> build(root, "launches: [{kernel: k}]", environment))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("k.cuh(2): error", "\"missing\" is undefined");
    assertThatThrownBy(
            () -> build(root, "nvccFlags: -DA=$HOME\nlaunches: [{kernel: k}]", environment))
        .hasMessageContaining("put macros in `params`");
  }
}
