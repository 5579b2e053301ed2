package dev.fenceline.internal.model;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Stall;
import java.util.List;

/**
 * A failure, with an execution that the axioms allow.
 *
 * @param culprits both accesses of a race (an atomic by its write), the fault of an assertion or
 *     misuse, a read of unwritten memory, or two arrivals that clash; none for a hang, or for an
 *     outcome that a litmus test's condition rules out
 * @param stalls the threads of a hang that have not finished
 */
public record Counterexample(
    FindingKind kind,
    Execution execution,
    Orders orders,
    List<Integer> culprits,
    List<Stall> stalls) {}
