package dev.fenceline.internal.advice;

import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.ACQ_REL;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Order.WEAK;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.Editor;
import dev.fenceline.internal.report.Advice;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

class AdvisorTest {
  /** It asserts nothing, so making the data atomic would pass too. */
  private static Kernel handOver(Order store, Order load, Scope scope) {
    return host -> {
      Buffer data = host.buffer("data", Type.U32, 1);
      Buffer flag = host.buffer("flag", Type.U32, 1);
      host.launch(
              "k",
              t -> {
                int next = (t.rank() + 1) % t.ranks();
                t.store(data.on(next).at(0), 42);
                t.store(flag.on(next).at(0), 1, store, scope);
                t.await(flag.at(0), load, scope, seen -> seen.is(1));
                t.load(data.at(0));
              })
          .threads(1);
    };
  }

  private static Program program(Kernel kernel) {
    return Stager.stage(kernel, Settings.NONE);
  }

  private static Advice advise(Kernel kernel) {
    return Advisor.advise(program(kernel), Options.DEFAULT);
  }

  /** Also holds the repair against an ordinary check. */
  private static List<String> repair(Kernel kernel) {
    Advice advice = advise(kernel);
    assertThat(advice.conclusion()).as(advice::text).isInstanceOf(Advice.Repair.class);
    Advice.Repair repair = (Advice.Repair) advice.conclusion();
    assertThat(repair.smallest()).isTrue();
    assertThat(
            Verifier.check(Editor.apply(program(kernel), repair.edits()), Options.DEFAULT)
                .verdict())
        .isEqualTo(Verdict.PASS);
    return repair.edits().stream().map(Edit::action).toList();
  }

  @Test
  void raisesBothEndsOfAFlag() {
    assertThat(repair(handOver(RELAXED, RELAXED, GPU)))
        .containsExactly(
            "change st.relaxed.gpu to st.release.sys", "change ld.relaxed.gpu to ld.acquire.sys");
  }

  @Test
  void mendsAPlainFlagAndLeavesTheDataPlain() {
    assertThat(repair(handOver(WEAK, WEAK, SYS)))
        .containsExactlyInAnyOrder(
            "change st.weak to st.release.sys", "change ld.weak to ld.acquire.sys");
  }

  @Test
  void prefersOneFenceToTwoOrders() {
    Kernel twoFlags =
        host -> {
          Buffer data = host.buffer("data", Type.U32, 1);
          Buffer flags = host.buffer("flags", Type.U32, 2);
          host.launch(
                  "k",
                  t -> {
                    if (t.blockIdx() == 2) {
                      t.store(data.at(0), 42);
                      t.store(flags.at(0), 1, RELAXED, GPU);
                      t.store(flags.at(1), 1, RELAXED, GPU);
                    } else {
                      t.await(flags.at(t.blockIdx()), ACQUIRE, GPU, seen -> seen.is(1));
                      t.load(data.at(0));
                    }
                  })
              .ranks(0)
              .blocks(3)
              .threads(1);
        };
    assertThat(repair(twoFlags)).containsExactly("add fence.acq_rel.gpu before");
  }

  @Test
  void turnsToFenceScBeforeMakingDataAtomic() {
    Kernel dekker =
        host -> {
          Buffer wants = host.buffer("wants", Type.U32, 2);
          Buffer data = host.buffer("data", Type.U32, 1);
          host.launch(
                  "k",
                  t -> {
                    t.store(wants.on(0).at(t.rank()), 1, RELEASE, SYS);
                    Value other = t.load(wants.on(0).at(1 - t.rank()), ACQUIRE, SYS);
                    t.when(other.is(0), () -> t.store(data.on(0).at(0), t.rank()));
                  })
              .threads(1);
        };
    assertThat(repair(dekker)).containsExactly("add fence.sc.sys before");
  }

  @Test
  void addsABarrierOnEachSideOfALeadersSignal() {
    Kernel leaders =
        host -> {
          Buffer data = host.buffer("data", Type.U32, host.threads());
          Buffer flag = host.buffer("flag", Type.U32, 1);
          host.launch(
              "k",
              t -> {
                t.store(data.on(1 - t.rank()).at(t.threadIdx()), 42);
                if (t.threadIdx() == 0) {
                  t.store(flag.on(1 - t.rank()).at(0), 1, RELEASE, SYS);
                  t.await(flag.at(0), ACQUIRE, SYS, seen -> seen.is(1));
                }
                t.load(data.at(t.threadIdx()));
              });
        };
    assertThat(repair(leaders))
        .containsExactly("add a block barrier before", "add a block barrier before");
  }

  @Test
  void makesDataAtomicOnlyIfTheResultIsThenAlwaysTheSame() {
    assertThat(repair(onOneWord((t, word) -> t.store(word, 1))))
        .containsExactly("change st.weak to st.relaxed.sys");
    assertThat(advise(onOneWord((t, word) -> t.store(word, t.rank()))).conclusion())
        .isInstanceOf(Advice.Unfixable.class);

    Advice increment = advise(onOneWord((t, word) -> t.store(word, t.load(word).plus(1))));
    assertThat(increment.conclusion()).isInstanceOf(Advice.Unfixable.class);
    assertThat(increment.caveats()).anyMatch(caveat -> caveat.contains("atomicAdd"));
  }

  private static Kernel onOneWord(BiConsumer<GpuThread, Address> body) {
    return host -> {
      Buffer data = host.buffer("data", Type.U32, 1);
      host.launch("k", t -> body.accept(t, data.on(0).at(0))).threads(1);
    };
  }

  @Test
  void aWrongValueWithNoSignalAtAllIsUnfixable() {
    Kernel unsignalled =
        host -> {
          Buffer data = host.buffer("data", Type.U32, 1);
          host.launch(
                  "k",
                  t -> {
                    t.store(data.on(1 - t.rank()).at(0), 42);
                    t.checkEquals(t.load(data.at(0)), 42, "the data");
                  })
              .threads(1);
        };
    assertThat(advise(unsignalled).conclusion())
        .isInstanceOfSatisfying(
            Advice.Unfixable.class,
            unfixable -> {
              assertThat(unfixable.remaining().kind()).isEqualTo(FindingKind.ASSERTION);
              assertThat(unfixable.onAnyMachine()).isTrue();
            });
  }

  @Test
  void keepsOneOfTwoOrderingsThatDoOneJobAndJudgesNoUnreachedLine() {
    Kernel twice =
        host -> {
          Buffer data = host.buffer("data", Type.U32, 1);
          Buffer flag = host.buffer("flag", Type.U32, 1);
          host.launch(
                  "k",
                  t -> {
                    t.store(data.on(1 - t.rank()).at(0), 42);
                    t.fence(ACQ_REL, SYS);
                    t.store(flag.on(1 - t.rank()).at(0), 1, RELEASE, SYS);
                    t.await(flag.at(0), ACQUIRE, SYS, seen -> seen.is(1));
                    t.when(t.load(data.at(0)).is(7), () -> t.fence(ACQ_REL, GPU));
                    t.syncThreads();
                  })
              .threads(1);
        };
    Advice.Review review = (Advice.Review) advise(twice).conclusion();
    assertThat(review.edits()).map(Edit::action).containsExactly("drop fence.acq_rel.sys");
    assertThat(review.needed())
        .flatMap(Advice.Need::breakages)
        .map(one -> one.edit().action() + " " + one.alone())
        .containsExactly(
            "change st.release.sys to st.relaxed.sys false",
            "change st.release.sys to st.release.gpu true",
            "change ld.acquire.sys to ld.relaxed.sys true",
            "change ld.acquire.sys to ld.acquire.gpu true");
    assertThat(review.open())
        .map(open -> open.use().ordering().toString())
        .containsExactly("fence.acq_rel.gpu", "bar.sync");
  }

  @Test
  void givesNoAdviceThatItHadNoTimeToCheck() {
    Advice advice =
        Advisor.advise(
            program(handOver(RELAXED, RELAXED, GPU)),
            Options.DEFAULT.withTimeout(Duration.ofNanos(1)));
    assertThat(advice.conclusion()).isInstanceOf(Advice.Unknown.class);
    assertThat(advice.caveats()).anyMatch(caveat -> caveat.contains("time ran out"));
  }
}
