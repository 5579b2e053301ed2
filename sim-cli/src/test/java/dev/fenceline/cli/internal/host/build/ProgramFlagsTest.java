package dev.fenceline.cli.internal.host.build;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.cli.internal.scenario.Given;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProgramFlagsTest {
  private static ProgramFlags of(String command) {
    return ProgramFlags.of(CompileCommands.split(command), Given.in("test.cu", ""));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "-O2 | 90a",
        "-arch sm_80 | 80",
        "-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_100,code=sm_100 --generate-code=arch=compute_90,code=[sm_90] | 90",
        "-gencode arch=compute_120,code=sm_120 -gencode arch=compute_100a,code=sm_100a | 100a",
        "-gencode arch=compute_90,code=sm_90 -arch=sm_75 | 75"
      })
  void oneArchitectureIsChosen(String flags, String architecture) {
    assertThat(of(flags).architecture()).isEqualTo(architecture);
  }

  @Test
  void theRealRuntimeIsNeverLinked() {
    assertThat(of("-cudart static -lcudart_static -lcuda -l gtest -lineinfo -rdc=true -DN=2"))
        .isEqualTo(
            new ProgramFlags(List.of("-lineinfo", "-DN=2"), List.of("-lgtest"), "90a", true));
    assertThatThrownBy(() -> of("-arch=hopper"))
        .hasMessageContaining("`hopper` is not an architecture");
  }

  @Test
  void aDatabaseGivesEachSourceItsFlags(@TempDir Path folder) throws IOException {
    Path database =
        Files.writeString(
            folder.resolve("compile_commands.json"),
            """
            [{"directory": "build", "file": "../a.cu", "command": "ccache /bin/nvcc -DTEXT=\\\\\\"x\\\\\\" -I'my dir' -x cu -c ../a.cu -o a.o"},
             {"directory": ".", "file": "b.cpp", "arguments": ["g++", "-Wall", "-isystem", "inc", "-std=gnu++17", "-c", "b.cpp"]}]
            """);
    CompileCommands commands = new CompileCommands(database);
    assertThat(commands.of(folder.resolve("a.cu")))
        .isEqualTo(
            new CompileCommands.Entry(
                folder.resolve("build"), List.of("-DTEXT=\"x\"", "-Imy dir"), true));
    assertThat(commands.of(folder.resolve("b.cpp")).flags())
        .containsExactly("-isystem", "inc", "-std=c++17");
    assertThatThrownBy(() -> commands.of(Path.of("c.cu")))
        .hasMessageContaining("no command for c.cu");
  }
}
