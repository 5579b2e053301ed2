package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Execution;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;

/** What decides whether one cell's writes have a coherence order. Accesses are numbered at will. */
public interface CellFacts {
  /** The node that stands for the initial write in a coherence problem. */
  int INITIAL_NODE = 0;

  boolean isWrite(int access);

  /** The write that a read takes, {@link Execution#INITIAL} or {@link Execution#NO_SOURCE}. */
  int source(int read);

  /** The read half of an atomic's write, or -1. */
  int readHalf(int write);

  boolean morallyStrong(int a, int b);

  boolean causes(int a, int b);

  /**
   * Adds what Coherence, Atomicity and Causality ask of co.
   *
   * @param node maps writes, the initial one too, to the problem's nodes
   * @param spanning whether atomics that span several cells are held to Atomicity
   */
  default void constrain(
      OrderProblem problem, IntList accesses, IntUnaryOperator node, IntPredicate spanning) {
    for (int write : accesses) {
      if (!isWrite(write)) {
        continue;
      }
      int at = node.applyAsInt(write);
      problem.require(INITIAL_NODE, at);
      for (int other : accesses) {
        problem.poll();
        if (other == write) {
          continue;
        }
        if (!isWrite(other)) {
          if (source(other) != write
              && source(other) != Execution.NO_SOURCE
              && causes(write, other)) {
            problem.forbid(node.applyAsInt(source(other)), at);
          }
          continue;
        }
        int otherAt = node.applyAsInt(other);
        if (causes(write, other)) {
          problem.require(at, otherAt);
        }
        if (morallyStrong(write, other)) {
          problem.relate(at, otherAt);
          int read = readHalf(write);
          if (read >= 0
              && source(read) != other
              && source(read) != Execution.NO_SOURCE
              && spanning.test(write)) {
            problem.forbidBoth(node.applyAsInt(source(read)), otherAt, otherAt, at);
          }
        }
      }
    }
  }
}
