package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Events and dependent launches, from a scenario's keys to the words of a finding. */
class LaunchOrderTest {
  private static final String WAIT = "griddepcontrol.wait;\n";
  private static final String TRIGGER = "griddepcontrol.launch_dependents;\n";
  private static final String STORE = "st.global.u32 [%own], 1;\n";
  private static final String LOAD = "ld.global.u32 %r2, [%own];\nst.global.u32 [%own+4], %r2;\n";
  private static final String LOAD_NC = LOAD.replace("ld.global", "ld.global.nc");
  private static final String SET = "st.release.sys.global.u32 [%flag], 1;\n";
  private static final String AWAIT =
      "again: ld.acquire.sys.global.u32 %r3, [%flag];\nsetp.eq.u32 %p1, %r3, 0;\n@%p1 bra again;\n";
  private static final String A = "kernel: a, args: [data, flag]";
  private static final String B = "kernel: b, args: [data, flag]";
  private static final String C = "kernel: c, args: [data, flag]";
  private static final String DEPENDENT = ", dependent: true";

  @TempDir Path folder;

  private String sizes = "gpus: 1\nblocks: 1\nthreads: 2";

  @Test
  void aLoadBeforeTheWaitRacesAndOneAfterItDoesNot() throws IOException {
    kernels(STORE + TRIGGER, LOAD + WAIT, "");
    assertThat(check(A, B + DEPENDENT))
        .startsWith("FAIL")
        .contains("comes before griddepcontrol.wait (cudaGridDependencySynchronize()) at k.ptx:");
    assertThat(run("simulate", A, B + DEPENDENT)).startsWith("FAIL");
    assertThat(check(A, B + ", dependent: false")).startsWith("PASS");
    kernels(TRIGGER + STORE, WAIT + LOAD_NC, "");
    assertThat(check(A, B + DEPENDENT)).startsWith("PASS");
    kernels(TRIGGER + STORE, LOAD_NC + WAIT, "");
    assertThat(check(A, B + DEPENDENT)).contains("Move `griddepcontrol.wait;`", "the check passes");
  }

  @Test
  void oneThreadsWaitNeedsABarrierToCoverTheOthers() throws IOException {
    String first = "setp.eq.u32 %p2, %r0, 0;\n@%p2 " + WAIT;
    kernels(STORE, first + LOAD_NC, "");
    assertThat(check(A, B + DEPENDENT)).startsWith("FAIL").contains("this thread skips");
    kernels(STORE, first + "bar.sync 0;\n" + LOAD_NC, "");
    sizes = "gpus: 1\nblocks: 20\nthreads: 256";
    assertThat(check(A, B + DEPENDENT)).startsWith("PASS");
  }

  @Test
  void theWaitIsNoProxyFenceForTheLaunchsOwnStores() throws IOException {
    kernels("", STORE + WAIT + LOAD_NC, "");
    assertThat(check(A, B + DEPENDENT)).startsWith("FAIL").contains("Non-coherent load");
  }

  @Test
  void theHolderOfATicketKeepsWhatItsWaitGained() throws IOException {
    String draw =
        """
        setp.ne.u32 %p2, %r0, 0;
        @%p2 ret;
        atom.relaxed.gpu.global.add.u32 %r4, [%flag], 1;
        setp.ne.u32 %p2, %r4, 299;
        @%p2 ret;
        ld.param.u64 %own, [data];
        """;
    sizes = "gpus: 1\nblocks: 300\nthreads: 1";
    for (String body : new String[] {WAIT + draw + LOAD_NC, draw + WAIT + LOAD_NC}) {
      kernels(STORE, body, "");
      assertThat(check(A, B + DEPENDENT)).startsWith("PASS");
    }
    sizes = "gpus: 1\nblocks: 3\nthreads: 1";
    String first = "setp.eq.u32 %p3, %r1, 512;\n@%p3 " + WAIT;
    kernels(STORE, first + draw.replace("299", "2") + LOAD_NC, "");
    assertThat(check(A, B + DEPENDENT)).startsWith("FAIL");
  }

  @Test
  void aChainHoldsOnlyIfItsMiddleWaits() throws IOException {
    kernels(TRIGGER + STORE, TRIGGER, WAIT + LOAD);
    assertThat(check(A, B + DEPENDENT, C + DEPENDENT))
        .contains("Broken chain of dependent launches");
    assertThat(check(A, B + DEPENDENT, C)).startsWith("PASS");
    kernels(TRIGGER + STORE, TRIGGER + WAIT, WAIT + LOAD);
    assertThat(check(A, B + DEPENDENT, C + DEPENDENT)).startsWith("PASS");
  }

  @Test
  void aPrimaryThatWaitsForItsDependentHangs() throws IOException {
    kernels(TRIGGER + AWAIT, SET, "");
    for (String command : new String[] {"check", "simulate"}) {
      assertThat(run(command, A, B + DEPENDENT))
          .contains(
              "Hang", "may start a dependent launch only when the kernel before it has ended");
    }
  }

  @Test
  void aLaunchThatWaitsForAnotherStreamHangsInSimulationToo() throws IOException {
    kernels(AWAIT, SET, "");
    assertThat(run("simulate", A, B + ", stream: 1")).contains("Hang", "one after the other");
  }

  @Test
  void aRaceBetweenStreamsNamesTheMissingEvent() throws IOException {
    kernels(STORE, LOAD, "");
    assertThat(check(A, B + ", stream: 1")).contains("Missing event: `b` does not wait for `a`");
    assertThat(check(A + ", name: x", B + ", stream: 1, after: [x]")).startsWith("PASS");
    sizes += "\nrepeat: 2";
    assertThat(check(A + ", name: x", B + ", stream: 1, after: [x]")).startsWith("FAIL");
  }

  @Test
  void aNameMeansTheLaunchOfTheSameGpuUnlessItSaysOtherwise() throws IOException {
    kernels(STORE, LOAD, "");
    sizes = "gpus: 3\nblocks: 1\nthreads: 1";
    String peer = "kernel: b, args: [data@next, flag], after: ";
    assertThat(check(A + ", name: x", peer + "x")).startsWith("FAIL");
    assertThat(check(A + ", name: x", peer + "x@prev")).startsWith("FAIL");
    assertThat(check(A + ", name: x", peer + "x@next")).startsWith("PASS");
    assertThat(check(A + ", name: x", peer + "x@each")).startsWith("PASS");
    assertThat(check(A + ", name: x, ranks: 1", peer + "x, ranks: 0")).startsWith("PASS");
  }

  @Test
  void badNamesAreRefused() throws IOException {
    kernels("", "", "");
    assertThat(check(A + ", name: first", B + ", after: frist"))
        .contains("unknown launch `frist`", "`first`");
    assertThat(check(A, B + ", after: a")).contains("add `name: a`");
    assertThat(check(A + ", name: x, after: y", B + ", name: y, after: x"))
        .contains("form no cycle");
    assertThat(check(A + ", name: x", B + ", name: x")).contains("two launches are named `x`");
    assertThat(check(A + ", dependent: 2")).contains("`dependent` is 2");
  }

  private void kernels(String a, String b, String c) throws IOException {
    Files.writeString(
        folder.resolve("k.ptx"),
        ".version 8.6\n.target sm_90a\n.address_size 64\n"
            + kernel("a", a)
            + kernel("b", b)
            + kernel("c", c));
  }

  private static String kernel(String name, String body) {
    return """
        .visible .entry %s(.param .u64 data, .param .u64 flag) {
        .reg .b64 %%own, %%flag;
        .reg .b32 %%r<8>;
        .reg .pred %%p<4>;
        ld.param.u64 %%own, [data];
        ld.param.u64 %%flag, [flag];
        mov.u32 %%r0, %%tid.x;
        mov.u32 %%r1, %%ctaid.x;
        mad.lo.u32 %%r1, %%r1, 256, %%r0;
        mad.wide.u32 %%own, %%r1, 8, %%own;
        %s
        ret;
        }
        """
        .formatted(name, body);
  }

  private String check(String... launches) throws IOException {
    return run("check", launches);
  }

  /** All that the command prints, on one line. */
  private String run(String command, String... launches) throws IOException {
    Path scenario =
        Files.writeString(
            folder.resolve("s.yaml"),
            """
            source: k.ptx
            %s
            buffers: {data: {type: u32, count: 512 * blocks}, flag: {type: u32, count: 1}}
            launches: [%s]
            """
                .formatted(
                    sizes,
                    Stream.of(launches)
                        .map(one -> "{" + one + "}")
                        .collect(Collectors.joining(", "))));
    Call call =
        command.equals("check")
            ? Call.of(command, scenario)
            : Call.of(command, scenario, "--runs=32");
    return (call.out() + call.err()).replaceAll("\\s+", " ");
  }
}
