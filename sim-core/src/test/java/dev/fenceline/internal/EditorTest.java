package dev.fenceline.internal;

import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.ACQ_REL;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Order.SC;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.Editor;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.program.edit.Line;
import dev.fenceline.internal.program.edit.Mutations;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EditorTest {
  private static final InstructionOrdering FENCE = InstructionOrdering.fence(ACQ_REL, SYS);
  private static final Operand FLAG = new Operand.Register(0);
  private static final Instruction POLL =
      new Instruction.Load(List.of(0), Type.U32, Operand.ZERO, Mode.of(RELAXED, SYS));
  private static final Instruction STORE =
      new Instruction.Store(List.of(Operand.ONE), Type.U32, Operand.ZERO, Mode.WEAK);
  private static final Instruction ADDED = new Instruction.Fence(ACQ_REL, SYS);
  private static final Instruction BARRIER = Instruction.Barrier.of(0, 2, true);

  private final AtomicInteger stagings = new AtomicInteger();

  private final Kernel handOver =
      host -> {
        Buffer data = host.buffer("data", Type.U32, host.threads());
        Buffer flag = host.buffer("flag", Type.U32, 1);
        host.launch(
            "hand over",
            t -> {
              stagings.incrementAndGet();
              int next = (t.rank() + 1) % t.ranks();
              t.store(data.on(next).at(t.threadIdx()), 42);
              t.syncThreads();
              if (t.threadIdx() == 0) {
                t.store(flag.on(next).at(0), 1, RELEASE, SYS);
              }
              t.await(flag.at(0), ACQUIRE, SYS, seen -> seen.is(1));
              t.checkEquals(t.load(data.at(t.threadIdx())), 42, "the data");
            });
      };

  @Test
  void listsEveryMutantAndEachBreaksATightKernel() {
    Program program = Stager.stage(handOver, Settings.NONE);
    List<Edit> mutants = Mutations.of(program);
    assertThat(mutants)
        .map(Edit::action)
        .containsExactly(
            "drop the block barrier",
            "change st.release.sys to st.relaxed.sys",
            "change st.release.sys to st.release.gpu",
            "change ld.acquire.sys to ld.relaxed.sys",
            "change ld.acquire.sys to ld.acquire.gpu");
    assertThat(verdict(program)).isEqualTo(Verdict.PASS);
    assertThat(mutants)
        .map(edit -> verdict(Editor.apply(program, List.of(edit))))
        .containsOnly(Verdict.FAIL);
  }

  @Test
  void stagesOnlyTheBlockThatIsAskedFor() {
    Edit relax = Mutations.of(Stager.stage(handOver, Settings.NONE)).get(1);
    stagings.set(0);
    Program large =
        Stager.stage(
            handOver,
            Settings.NONE.withShape("gpus", 72).withShape("blocks", 32).withShape("threads", 8));
    Program edited = Editor.apply(large, List.of(relax));
    assertThat(stagings).hasValue(0);

    Code leader = edited.launches().get(71).blocks().get(31).threads().get(0);
    assertThat(leader.instructions())
        .map(one -> String.valueOf(InstructionOrdering.of(one)))
        .contains("st.relaxed.sys")
        .doesNotContain("st.release.sys");
    // Twice for each thread, and once more to find the line in the one that releases.
    assertThat(stagings).hasValue(2 * 8 + 1);
  }

  @Test
  void aBarrierAlsoGoesIntoThreadsThatSkipItsLine() {
    Program program = Stager.stage(handOver, Settings.NONE);
    List<Edit> mutants = Mutations.of(program);
    Edit beforeSignal =
        new Edit.Add(mutants.get(1).line(), false, InstructionOrdering.BLOCK_BARRIER);
    assertThat(verdict(Editor.apply(program, List.of(mutants.get(0), beforeSignal))))
        .isEqualTo(Verdict.PASS);
  }

  @Test
  void additionsStayOutsideAWait() {
    Code code = code(List.of(STORE, POLL, jump(1), STORE), 1, 2, 2, 3);
    assertThat(
            edit(code, new Edit.Add(line(2), false, FENCE), new Edit.Add(line(2), true, FENCE))
                .instructions())
        .containsExactly(STORE, ADDED, POLL, jump(2), ADDED, STORE);
  }

  @Test
  void aJumpRunsOnlyWhatIsAddedOnItsOwnPath() {
    Code code = code(List.of(jump(2), POLL, STORE), 1, 2, 3);
    assertThat(
            edit(
                    code,
                    new Edit.Add(line(2), true, FENCE),
                    new Edit.Add(line(3), false, InstructionOrdering.BLOCK_BARRIER))
                .instructions())
        .containsExactly(jump(3), POLL, ADDED, BARRIER, STORE);
  }

  @Test
  void aLoopOfSeveralLinesIsEnteredOnce() {
    Code code = code(List.of(jump(3), STORE, new Instruction.Branch(Operand.ONE, 0)), 1, 2, 1);
    assertThat(
            edit(code, new Edit.Add(line(1), false, InstructionOrdering.BLOCK_BARRIER))
                .instructions())
        .containsExactly(BARRIER, jump(4), STORE, new Instruction.Branch(Operand.ONE, 1));
  }

  @Test
  void droppingKeepsJumpsForksAndSites() {
    Code code =
        code(List.of(ADDED, new Instruction.Fork(1, 4), ADDED, jump(2), STORE), 1, 2, 1, 3, 4);
    Code edited = edit(code, new Edit.Drop(line(1), FENCE));
    assertThat(edited.instructions()).containsExactly(new Instruction.Fork(1, 2), jump(1), STORE);
    assertThat(IntStream.range(0, 3).map(pc -> edited.sites().at(pc).line()))
        .containsExactly(2, 3, 4);
  }

  @Test
  void aRedThatBecomesAnAtomGetsARegisterOfItsOwn() {
    Instruction red =
        new Instruction.Atomic(
            Instruction.NO_TARGET,
            Operator.ADD,
            Type.U32,
            Operand.ZERO,
            Operand.ONE,
            Operand.ZERO,
            Mode.of(RELAXED, GPU));
    InstructionOrdering from = InstructionOrdering.of(red);
    Code edited =
        edit(
            code(List.of(red), 1),
            new Edit.Change(line(1), from, from.asAtom().with(ACQ_REL, SYS)));
    assertThat(edited.registers()).isEqualTo(3);
    assertThat(edited.instructions())
        .containsExactly(
            new Instruction.Atomic(
                2,
                Operator.ADD,
                Type.U32,
                Operand.ZERO,
                Operand.ONE,
                Operand.ZERO,
                Mode.of(ACQ_REL, SYS)));
  }

  @Test
  void weakensOneStepAtATime() {
    assertThat(InstructionOrdering.fence(SC, SYS).weaker())
        .containsExactly(FENCE, InstructionOrdering.fence(SC, GPU));
    assertThat(FENCE.weaker())
        .map(InstructionOrdering::toString)
        .containsExactly("fence.acquire.sys", "fence.release.sys", "fence.acq_rel.gpu");
    assertThat(InstructionOrdering.of(POLL).weaker())
        .map(InstructionOrdering::toString)
        .containsExactly("ld.weak", "ld.relaxed.gpu");
  }

  private static Verdict verdict(Program program) {
    return Verifier.check(program, Options.DEFAULT).verdict();
  }

  private static Instruction jump(int destination) {
    return new Instruction.Branch(FLAG, destination);
  }

  private static Line line(int number) {
    return Line.of(Site.of("k.cu", number, ""));
  }

  private static Code code(List<Instruction> instructions, int... lines) {
    return new Code(instructions, 2, pc -> line(lines[pc]).site());
  }

  /** Edits code that two threads share, as those of a PTX kernel do. */
  private static Code edit(Code code, Edit... edits) {
    Launch launch =
        new Launch("k", 0, 0, 1, false, List.of(new Launch.Block(0, List.of(code, code))));
    Program program = new Program("k", new Machine(1, 1), List.of(), List.of(launch), null);
    List<Code> threads =
        Editor.apply(program, List.of(edits)).launches().get(0).blocks().get(0).threads();
    assertThat(threads.get(1)).isSameAs(threads.get(0));
    return threads.get(0);
  }
}
