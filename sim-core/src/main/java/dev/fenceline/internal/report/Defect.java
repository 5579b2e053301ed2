package dev.fenceline.internal.report;

import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/** What an execution shows to be wrong, as data from which edits of the source can be made. */
public sealed interface Defect {
  /** The problem of the {@link Diagnosis.Link} that tells of it, or empty if none does. */
  default String why() {
    return "";
  }

  /**
   * Two accesses that nothing orders, in the order that they seem meant to have.
   *
   * @param distance the narrowest scope that holds both threads
   */
  record Unordered(Access first, Access second, Scope distance, boolean oneWarp, Launches launches)
      implements Defect {}

  /**
   * One of two unordered accesses.
   *
   * @param kernel the name of its launch
   * @param call the line at which a whole program's host queued it, or made it itself
   */
  record Access(Site site, Kind kind, boolean writes, String kernel, @Nullable Site call) {
    /** What makes the access. */
    public enum Kind {
      PLAIN,
      /** An {@code ld.global.nc}. */
      NON_COHERENT,
      /** An atomic, or a load or store with an order or {@code volatile}. */
      STRONG,
      /** Work that goes on after its instruction, such as a copy. */
      ASYNCHRONOUS,
      /** The end of a block, which frees its shared memory. */
      EXIT,
      /** The host, or a copy or memset that it has queued. */
      HOST
    }
  }

  /** How the launches of two accesses stand to each other. */
  enum Launches {
    SAME,
    /** The second is a programmatic dependent launch after the first. */
    DEPENDENT,
    /** They are on different streams of one GPU. */
    STREAMS,
    OTHER
  }

  /** An access or fence that needs at least this order and scope. */
  record WeakOrder(String why, Site site, InstructionOrdering has, Order order, Scope scope)
      implements Defect {}

  /** A block barrier is missing between two lines. */
  record NoBarrier(String why, Site after, Site before) implements Defect {}

  /**
   * An instruction is missing beside a line.
   *
   * @param ptx the instruction, without its semicolon
   */
  record NoInstruction(String why, String ptx, Site site, boolean after) implements Defect {}

  /** A store of zero that wipes out what another thread has written. */
  record LateReset(Site site) implements Defect {}

  /** A wait that missed the value that would have ended it. */
  record Overtaken(String why, Site site) implements Defect {}
}
