package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Event;
import java.util.List;

/**
 * A finding that the axioms have yet to confirm.
 *
 * @param culprits both accesses of a race, or a fault; none for a hang
 * @param cell where a race is
 * @param events how many events the run had had by then
 */
record Suspect(FindingKind kind, List<Event> culprits, long cell, long events) {}
