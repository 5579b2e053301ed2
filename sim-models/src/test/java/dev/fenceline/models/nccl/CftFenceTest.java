package dev.fenceline.models.nccl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.models.testing.PortCheck;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The instructions of {@code ncclMemFence}. */
class CftFenceTest {
  private static String spell(Instruction instruction) {
    if (instruction instanceof Instruction.FabricFence fence) {
      return fence.order() + ":" + fence.producer() + ">" + fence.consumer();
    }
    if (instruction instanceof Instruction.Fence fence) {
      return fence.order() + ":" + fence.scope();
    }
    return instruction instanceof Instruction.ProxyFence fence ? fence.proxy().name() : "sync";
  }

  /** What the leader of a block of two runs, and then what the other thread does. */
  private static String steps(Order order, Proxy producer, Proxy consumer, Scope scope) {
    Kernel kernel =
        host ->
            host.launch(
                "fence", t -> CftFence.memFence(Coop.cta(t), order, producer, consumer, scope));
    return PortCheck.of(kernel)
        .set("gpus", 1)
        .instructions()
        .map(CftFenceTest::spell)
        .collect(Collectors.joining(" "));
  }

  @ParameterizedTest
  @CsvSource({
    "RELAXED, '', '', ''",
    "ACQUIRE, sync sync, ACQUIRE:SYS sync sync, ACQUIRE:@ sync sync",
    "RELEASE, sync ASYNC sync, sync RELEASE:SYS sync, sync RELEASE:@ sync",
    "ACQ_REL, sync ASYNC sync sync sync, sync SC:SYS sync sync sync, sync ACQUIRE:@ RELEASE:@ sync sync sync",
    "SC, sync ASYNC sync sync sync, sync SC:SYS sync sync sync, sync ACQUIRE:@ RELEASE:@ sync sync sync"
  })
  void everyOrderPairAndScope(Order order, String cta, String generic, String fabric) {
    List<Proxy> proxies = List.of(Proxy.GENERIC, Proxy.FABRIC);
    for (Proxy producer : proxies) {
      for (Proxy consumer : proxies) {
        boolean plain = producer == Proxy.GENERIC && consumer == Proxy.GENERIC;
        assertThat(steps(order, producer, consumer, Scope.CTA)).isEqualTo(cta);
        assertThat(steps(order, producer, consumer, Scope.SYS))
            .isEqualTo(plain ? generic : fabric.replace("@", producer + ">" + consumer));
      }
    }
  }
}
