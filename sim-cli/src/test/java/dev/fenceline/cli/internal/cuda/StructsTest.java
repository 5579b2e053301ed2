package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.ScenarioReader;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Fields by name. The kernel itself asserts that each value is where the compiler has it. */
class StructsTest {
  private static final String SOURCE =
      """
      #include <cassert>
      namespace comm {
      enum class Op : unsigned char { kSum, kMax = 7 };
      struct Wrapped { long long inside; };
      struct Base { short peer; };
      struct Link : Base { int* ends[2]; Wrapped token; };
      template <class T> struct Params {
        bool on; float2 scale; Op op; enum { kNear = -2, kFar } reach;
        union { int whole; float part; };
        unsigned low : 3, high : 9;
        T* peers[4]; char grid[2][3]; Link* links; double last; int unread;
      };
      __constant__ Link spare[2];
      template <class T> __global__ void k(int rank, const __grid_constant__ Params<T> p) {
        assert(p.on && p.scale.x == 1.5f && p.scale.y == 2 && p.op == Op::kMax && p.part == 0.25f);
        assert(p.reach == -2 && p.low == 5 && p.high == 300 && p.last == -3 && p.grid[1][2] == 12);
        assert(*p.peers[0] == 0 && *p.peers[1] == 10 && !p.peers[2] && spare[1].peer == rank - 1);
        for (int i = 0; i < 2; i++) {
          assert(p.links[i].peer == -i && p.links[i].token.inside == (1LL << 40) + rank);
          assert(*p.links[i].ends[0] == 10 * i && *p.links[i].ends[1] == 10 * i + 1);
        }
      }
      }
      """;

  private static final String SCENARIO =
      """
      source: k.cu
      params: {N: 2}
      globals: {spare: {peer: rank - i}}
      buffers:
        data: {type: int, count: N, init: 10 * rank + i}
        links:
          type: comm::Link
          count: gpus
          init: {peer: -i, ends: data@i + 4 * j, token: (1 << 40) + rank}
      launches:
      - kernel: comm::k<int>
        args:
        - rank
        - {on: true, scale: [1.5, 2], op: Op::kMax, part: 0.25, low: 5, high: 300, reach: kNear,
           peers: data@each, grid: 10 * i + j, links: links, last: -3}
      """;

  @TempDir static Path folder;

  @BeforeAll
  static void writeSource() throws IOException {
    assumeTrue(
        Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
            .anyMatch(entry -> Files.isExecutable(Path.of(entry, "nvcc"))),
        "nvcc is not on the PATH");
    Files.writeString(folder.resolve("k.cu"), SOURCE);
  }

  private static Verdict verdict(String text) throws IOException {
    Scenario scenario = ScenarioReader.read(Files.writeString(folder.resolve("s.yaml"), text));
    Map<String, String> environment =
        Map.of("PATH", System.getenv("PATH"), "XDG_CACHE_HOME", folder.resolve("cache").toString());
    CudaPrograms programs =
        new CudaPrograms(
            scenario, (Source.Cuda) scenario.source(), environment, InputClock.unwatched());
    return Verifier.check(programs.build(), Options.DEFAULT).verdict();
  }

  private static long compilations() throws IOException {
    try (Stream<Path> files = Files.walk(folder.resolve("cache"))) {
      return files.filter(Files::isRegularFile).count();
    }
  }

  @Test
  void eachFieldGetsItsValueAndOtherSizesCompileNothing() throws IOException {
    assertThat(verdict(SCENARIO)).isEqualTo(Verdict.PASS);
    long before = compilations();
    String other = SCENARIO.replace("{N: 2}", "{N: 8}\nthreads: 3");
    assertThat(verdict(other.replace("last: -3", "...: 0"))).isEqualTo(Verdict.FAIL);
    assertThat(compilations()).isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "last: -3|lst: -3|did you mean `last`",
        ", last: -3|''|leaves out `last`, which the kernel may read",
        "low: 5|low: 8|`low`: 8 does not fit in 3 bits",
        "low: 5|whole: 5|`whole` shares its bytes",
        "peers: data@each|peers: [0, 0, 0, data@each]|`peers` has room for only 4",
        "[1.5, 2]|1.5|give its fields by name: x, y",
        "comm::Link|Link|unknown type `Link`"
      })
  void namesTheFieldAtFault(String old, String wrong, String message) {
    assertThatThrownBy(() -> verdict(SCENARIO.replace(old, wrong)))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("s.yaml:", message);
  }
}
