/**
 * Seeded runs in virtual time. {@link dev.fenceline.internal.engine.simulate.Simulator} is the way
 * in.
 */
@NullMarked
package dev.fenceline.internal.engine.simulate;

import org.jspecify.annotations.NullMarked;
