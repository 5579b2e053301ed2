package dev.fenceline.internal.engine;

import dev.fenceline.internal.execution.Event;
import java.util.List;
import java.util.function.Predicate;

/**
 * How one execution leaves global memory.
 *
 * @param lastWrites for each cell that was written, the writes that may be its last
 * @param possible whether one write for each cell can be the last ones together
 */
public record FinalState(List<List<Event>> lastWrites, Predicate<List<Event>> possible) {}
