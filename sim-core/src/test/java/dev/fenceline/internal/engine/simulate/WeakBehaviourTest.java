package dev.fenceline.internal.engine.simulate;

import static dev.fenceline.internal.engine.simulate.Kernels.PTX;
import static dev.fenceline.internal.engine.simulate.Kernels.kinds;
import static dev.fenceline.internal.engine.simulate.Kernels.onWords;
import static dev.fenceline.internal.engine.simulate.Kernels.stage;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.kernel.Agent;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Each weak behaviour gives a wrong value with no race, and goes when the model forbids it. */
class WeakBehaviourTest {
  private static final int RUNS = 200;
  private static final Setup SC = Setup.of(Hardware.GENERIC, MemoryModel.SC);

  private static List<FindingKind> found(Kernel kernel, Setup setup) {
    Campaign campaign = Simulator.runMany(stage(kernel, 2, 1, 1, 1), setup, 1, RUNS, 1);
    assertThat(campaign.caveats()).isEmpty();
    return kinds(campaign.findings());
  }

  @Test
  void aFlagOvertakesItsData() {
    assertThat(found(Kernels.exchange(RELAXED, RELAXED, 2), PTX))
        .containsExactly(FindingKind.ASSERTION);
    assertThat(found(Kernels.exchange(RELAXED, RELEASE, 2), PTX)).isEmpty();
    assertThat(found(Kernels.exchange(RELAXED, RELAXED, 2), SC)).isEmpty();
  }

  @Test
  void aRelaxedAgentRacesWithItsIssuer() {
    Kernel doorbell =
        onWords(
            (t, words) -> {
              t.store(words.at(0), 42);
              t.asyncRelaxed(a -> a.load(words.at(0)));
            });

    assertThat(found(doorbell, PTX)).containsExactly(FindingKind.RACE);
  }

  @Test
  void aVectorTears() {
    Kernel packet =
        onWords(
            (t, words) -> {
              if (t.rank() == 0) {
                t.storeVector(
                    words.on(1).at(0),
                    List.of(t.constant(Type.U32, 7), t.constant(Type.U32, 1)),
                    RELAXED,
                    SYS);
              } else {
                List<Value> seen =
                    t.await(
                        () -> t.loadVector(words.at(0), 2, RELAXED, SYS),
                        pair -> pair.get(1).atLeast(1));
                t.checkEquals(seen.get(0), 7, "the payload");
              }
            });

    assertThat(found(packet, PTX)).containsExactly(FindingKind.ASSERTION);
    assertThat(found(packet, Kernels.assuming(List.of("atomic-8")))).isEmpty();
  }

  @Test
  void aLoadTakesAStoreThatItsOwnAcknowledgementAllowed() {
    Function<Order, Kernel> reuse =
        acknowledgement ->
            onWords(
                (t, words) -> {
                  if (t.rank() == 0) {
                    Value slot = t.load(words.at(0), RELAXED, SYS);
                    t.store(words.at(1), 1, acknowledgement, SYS);
                    t.checkEquals(slot, 0, "the slot before its reuse");
                  } else {
                    t.await(words.on(0).at(1), ACQUIRE, SYS, flag -> flag.atLeast(1));
                    t.store(words.on(0).at(0), 9, RELAXED, SYS);
                  }
                });

    assertThat(found(reuse.apply(RELAXED), PTX)).containsExactly(FindingKind.ASSERTION);
    assertThat(found(reuse.apply(RELEASE), PTX)).isEmpty();
  }

  @Test
  void asynchronousWorkIsLateUnlessJoined() {
    Function<Boolean, Kernel> put =
        joins ->
            onWords(
                (t, words) -> {
                  if (t.rank() == 0) {
                    Agent agent = t.async(a -> a.store(words.on(1).at(0), 7, RELAXED, SYS));
                    if (joins) {
                      t.join(agent);
                    }
                    t.store(words.on(1).at(1), 1, RELEASE, SYS);
                  } else {
                    t.await(words.at(1), ACQUIRE, SYS, flag -> flag.atLeast(1));
                    t.checkEquals(t.load(words.at(0), RELAXED, SYS), 7, "the put");
                  }
                });

    assertThat(found(put.apply(false), SC)).containsExactly(FindingKind.ASSERTION);
    assertThat(found(put.apply(true), PTX)).isEmpty();
  }

  @Test
  void onlyFenceScStopsStoreBuffering() {
    Function<Order, Kernel> dekker =
        fence ->
            onWords(
                (t, words) -> {
                  Buffer shared = words.on(0);
                  t.store(shared.at(t.rank()), 1, RELAXED, SYS);
                  t.fence(fence, SYS);
                  Value other = t.load(shared.at(1 - t.rank()), RELAXED, SYS);
                  Value before = t.atom(AtomicOp.ADD, shared.at(2), other.plus(1), RELAXED, SYS);
                  t.check(before.plus(other).isNot(1).or(before.is(0)), "one sees the other");
                });

    assertThat(found(dekker.apply(Order.ACQ_REL), PTX)).containsExactly(FindingKind.ASSERTION);
    assertThat(found(dekker.apply(Order.SC), PTX)).isEmpty();
  }
}
