package dev.fenceline.internal.engine.prove;

import org.jspecify.annotations.Nullable;

/**
 * What makes a block stand in for whichever of some blocks draws a certain result. It has keys of
 * its own, and so follows nothing that only some of them do.
 *
 * @param counter what the tickets are drawn from; null for a single winning thread
 * @param ticket how many were drawn before its own
 * @param blockIndex what is known of its index
 */
record StandIn(@Nullable Object counter, int ticket, @Nullable Symbol blockIndex) {}
