package dev.fenceline.internal.program.edit;

/** One change to the source, made in every thread that runs its line. See {@link Editor}. */
public sealed interface Edit {
  Line line();

  /** What to do, without the line: such as "drop fence.sc.sys". */
  String action();

  /** What to do, and where. */
  default String text() {
    return action() + (this instanceof Add ? " " : " at ") + line();
  }

  /** Gives the line's instructions of one form another order or scope. */
  record Change(Line line, InstructionOrdering from, InstructionOrdering to) implements Edit {
    @Override
    public String action() {
      return "change " + from + " to " + to;
    }
  }

  /** Removes the line's fences or barriers of one form. */
  record Drop(Line line, InstructionOrdering dropped) implements Edit {
    @Override
    public String action() {
      return "drop " + noun(dropped, "the");
    }
  }

  /**
   * Adds a fence or a block barrier. A barrier goes before the line, and also into the block's
   * threads that skip the line.
   */
  record Add(Line line, boolean after, InstructionOrdering added) implements Edit {
    @Override
    public String action() {
      return "add " + noun(added, "a") + (after ? " after" : " before");
    }
  }

  private static String noun(InstructionOrdering ordering, String article) {
    return ordering.equals(InstructionOrdering.BLOCK_BARRIER)
        ? article + " block barrier"
        : ordering.toString();
  }
}
