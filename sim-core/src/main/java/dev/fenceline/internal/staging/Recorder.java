package dev.fenceline.internal.staging;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The instructions of the thread being staged, and the rules on what may be recorded where. */
final class Recorder {
  private static final int MAX_INSTRUCTIONS = 1_000_000;
  private static final int CHECK_EVERY = 1024;

  /** The thread's body, or a branch, loop or agent in it. Its values die when it is closed. */
  final class Section {
    private final boolean agent;
    private boolean open = true;

    private Section(boolean agent) {
      this.agent = agent;
    }

    Recorder recorder() {
      return Recorder.this;
    }

    boolean isAgent() {
      return agent;
    }

    /** Refuses to let the given recorder use what was defined here, unless it still can. */
    void requireVisible(Recorder user, String what) {
      if (closed || user != Recorder.this) {
        throw new Refusal(
            what
                + " that was made "
                + position.describe()
                + " is used in another thread;"
                + " threads share data only through memory");
      }
      if (!open) {
        throw new Refusal(
            what
                + " is used outside the "
                + (agent ? "agent" : "branch or loop")
                + " that defined it; "
                + (agent
                    ? "pass it through memory"
                    : "carry it out in a `t.variable` declared before"));
      }
    }
  }

  private final ThreadIndices position;
  private final List<Instruction> neighbour;
  private final Runnable onEmit;
  private final List<Instruction> instructions;
  private Section section = new Section(false);
  private int registers;
  private boolean awaiting;
  private boolean closed;

  /**
   * @param neighbour the code of a thread that is likely to be much the same. Threads mostly differ
   *     only in addresses, and a large launch fits in memory by sharing the rest.
   */
  Recorder(ThreadIndices position, List<Instruction> neighbour, Runnable onEmit) {
    this.neighbour = neighbour;
    instructions = new ArrayList<>(neighbour.size());
    this.position = position;
    this.onEmit = onEmit;
  }

  List<Instruction> instructions() {
    return instructions;
  }

  int registers() {
    return registers;
  }

  int pc() {
    return instructions.size();
  }

  Section section() {
    return section;
  }

  void close() {
    closed = true;
  }

  /** A value in a register that nothing has used yet. */
  StagedValue fresh(Type type) {
    return new StagedValue(type, registers++, section);
  }

  /** Records an instruction that writes a fresh register, given that register's number. */
  StagedValue define(Type type, IntFunction<Instruction> instruction) {
    StagedValue result = fresh(type);
    emit(instruction.apply(result.register()));
    return result;
  }

  /** What the neighbour has in the place of the next instruction. */
  @Nullable Instruction likely() {
    return pc() < neighbour.size() ? neighbour.get(pc()) : null;
  }

  /** Returns the instruction's position. */
  int emit(Instruction instruction) {
    if (closed) {
      throw new Refusal(
          "the `GpuThread` that was given "
              + position.describe()
              + " is used in another thread;"
              + " use the one passed to this body");
    }
    if (pc() >= MAX_INSTRUCTIONS) {
      throw new Refusal(
          "the body recorded more than 1,000,000 instructions. Does a Java loop never end? To loop"
              + " on a loaded value, use `t.await` or `t.loopWhile`");
    }
    if (pc() % CHECK_EVERY == CHECK_EVERY - 1) {
      Cancellation.check();
    }
    Instruction likely = likely();
    instructions.add(likely != null && instruction.equals(likely) ? likely : instruction);
    onEmit.run();
    return pc() - 1;
  }

  /** Points an earlier branch at the next instruction. */
  void land(int branch) {
    Operand condition = ((Instruction.Branch) instructions.get(branch)).condition();
    instructions.set(branch, new Instruction.Branch(condition, pc()));
  }

  void inSection(boolean agent, Runnable body) {
    Section outer = section;
    section = new Section(agent || outer.agent);
    body.run();
    section.open = false;
    section = outer;
  }

  <T> T inAwait(Supplier<T> body) {
    awaiting = true;
    T result = body.get();
    awaiting = false;
    return result;
  }

  void refuseInAwait(String what) {
    if (awaiting) {
      throw new Refusal(
          what
              + " cannot stand in an await, whose attempts run straight through and change"
              + " nothing; move it out, or use `t.loopWhile`");
    }
  }

  void refuseInAgent(String what) {
    if (section.agent) {
      throw new Refusal(
          what + " cannot stand in asynchronous work; leave it to the thread that starts it");
    }
  }
}
