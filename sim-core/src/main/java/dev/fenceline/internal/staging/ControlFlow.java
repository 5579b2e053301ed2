package dev.fenceline.internal.staging;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Agent;
import dev.fenceline.kernel.Branch;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Records waits, branches, loops and agents as jumps. */
final class ControlFlow {
  private record Handle(StagedValue register, Recorder.Section home) implements Agent {}

  private final Recorder recorder;

  ControlFlow(Recorder recorder) {
    this.recorder = recorder;
  }

  <T> T await(Supplier<T> attempt, Function<? super T, Condition> done) {
    recorder.refuseInAwait("another await");
    int top = recorder.pc();
    T result =
        recorder.inAwait(
            () -> {
              T values = attempt.get();
              jumpUnless(done.apply(values), top);
              return values;
            });
    List<Integer> loaded = new ArrayList<>();
    for (int pc = top; pc < recorder.pc(); pc++) {
      loaded.addAll(loadedBy(recorder.instructions().get(pc)));
    }
    if (loaded.isEmpty()) {
      throw new Refusal(
          "this await loads nothing, so every attempt is the same; move the load inside it");
    }
    // The test may ignore some of them, as it does a packet's data.
    for (int register : loaded) {
      recorder.emit(new Instruction.Branch(new Operand.Register(register), recorder.pc() + 1));
    }
    return result;
  }

  private static List<Integer> loadedBy(Instruction instruction) {
    if (instruction instanceof Instruction.Load load) {
      return load.targets();
    }
    if (instruction instanceof Instruction.TestPhase test) {
      return List.of(test.target());
    }
    if (instruction instanceof Instruction.Exchange exchange) {
      return List.of(exchange.target());
    }
    return instruction instanceof Instruction.Atomic atomic ? List.of(atomic.target()) : List.of();
  }

  Branch when(Condition condition, Runnable body) {
    recorder.refuseInAwait("a branch");
    StagedCondition test = StagedCondition.of(condition);
    if (test.isAlways(true)) {
      recorder.inSection(false, body);
      return elsePart(other -> {});
    }
    if (test.isAlways(false)) {
      return elsePart(other -> recorder.inSection(false, other));
    }
    int skipBody = jumpUnless(test, 0);
    recorder.inSection(false, body);
    recorder.land(skipBody);
    return elsePart(
        other -> {
          int skipOther = jump(0);
          recorder.land(skipBody);
          recorder.inSection(false, other);
          recorder.land(skipOther);
        });
  }

  private Branch elsePart(Consumer<Runnable> record) {
    int end = recorder.pc();
    Recorder.Section section = recorder.section();
    return other -> {
      if (recorder.pc() != end || !recorder.section().equals(section)) {
        throw new Refusal("`otherwise` must follow its `when` directly, and only once");
      }
      record.accept(other);
    };
  }

  void loopWhile(Supplier<Condition> test, Runnable body) {
    recorder.refuseInAwait("a loop");
    recorder.inSection(
        false,
        () -> {
          int top = recorder.pc();
          int leave = jumpUnless(test.get(), 0);
          body.run();
          jump(top);
          recorder.land(leave);
        });
  }

  Agent async(boolean relaxed, Runnable body) {
    recorder.refuseInAwait("asynchronous work");
    recorder.refuseInAgent("starting an agent");
    int entry = recorder.pc() + 2;
    StagedValue handle =
        recorder.define(Type.U64, target -> new Instruction.Fork(target, entry, relaxed));
    int skip = jump(0);
    recorder.inSection(true, body);
    recorder.emit(new Instruction.Exit());
    recorder.land(skip);
    return new Handle(handle, recorder.section());
  }

  void join(Agent agent) {
    recorder.refuseInAwait("a join");
    Handle handle = Refusal.unlessOurs(Handle.class, agent, "agent");
    handle.home().requireVisible(recorder, "an agent");
    recorder.emit(new Instruction.Join(handle.register().in(recorder)));
  }

  private int jump(int destination) {
    return recorder.emit(new Instruction.Branch(Operand.ONE, destination));
  }

  private int jumpUnless(Condition condition, int destination) {
    Operand fails = StagedCondition.of(StagedCondition.of(condition).not()).bit().in(recorder);
    return recorder.emit(new Instruction.Branch(fails, destination));
  }
}
