package dev.fenceline.devices.internal.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.device.Memory;
import dev.fenceline.device.Run;
import dev.fenceline.devices.BackendContract;
import dev.fenceline.devices.Workloads;
import dev.fenceline.internal.device.ProgramWorkload;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HostBackendTest extends BackendContract {
  HostBackendTest() {
    super("host");
  }

  @Test
  void reachesTheSharedMemoryOfACluster() {
    alwaysSucceeds(
        Workloads.ptx(
            2,
            1,
            """
        .shared .u32 slot;
        mov.u32 r1, %cluster_ctarank; xor.b32 r2, r1, 1; mov.u32 r3, slot;
        st.shared.u32 [r3], r1;
        barrier.cluster.arrive; barrier.cluster.wait;
        mapa.shared::cluster.u32 r4, r3, r2; ld.shared::cluster.u32 r5, [r4];
        setp.ne.u32 p, r5, r2; @p bra BAD;
        barrier.cluster.arrive; barrier.cluster.wait;
        """));
  }

  @Test
  void refusesAnAccessThatItWouldTear() {
    assertThat(whyUnsupported(Workloads.ptx(1, 2, Workloads.WHOLE_128_BITS)))
        .get()
        .asString()
        .contains("128-bit");
  }

  /** Packets with a flag in each half count on it. */
  @Test
  void doesNotTearTheHalvesOfAVector() {
    ProgramWorkload workload =
        Workloads.ptx(
            1,
            2,
            """
        setp.eq.u32 p, r0, 0; @p st.volatile.global.v4.u32 [l0], {1, 1, 1, 1};
        ld.volatile.global.v4.u32 {r1, r2, r3, r4}, [l0];
        setp.ne.u32 p, r1, r2; @p bra BAD; setp.ne.u32 p, r3, r4; @p bra BAD;
        """);
    List<Integer> sizes = new ArrayList<>();
    Memory zeros =
        (Memory)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Memory.class},
                (self, method, arguments) -> {
                  sizes.add((Integer) arguments[1]);
                  return 0L;
                });
    Run run = workload.newRun(1);
    while (run.step(0, zeros) != Run.Step.ENDED) {}
    assertThat(sizes).containsExactly(8, 8, 8, 8);
    alwaysSucceeds(workload);
  }

  @Test
  void startsAsynchronousWorkInALoop() {
    alwaysSucceeds(
        Workloads.onWords(
            1,
            1,
            1,
            (t, words) -> {
              t.loopWhile(
                  () -> t.load(words.at(0)).lessThan(5),
                  () ->
                      t.join(
                          t.async(
                              agent ->
                                  agent.red(
                                      AtomicOp.ADD, words.at(0), 1, Order.RELAXED, Scope.SYS))));
              t.checkEquals(t.load(words.at(0)), 5, "every agent has ended");
            }));
  }

  @Test
  void runsAsynchronousWork() {
    alwaysSucceeds(
        Workloads.onWords(
            2,
            1,
            1,
            (t, words) -> {
              t.join(t.async(agent -> agent.store(words.at(0), 7)));
              t.checkEquals(t.load(words.at(0)), 7, "the agent has ended");
            }));
  }
}
