/** Holds what an engine found against the axioms, in its whole execution or in a slice of it. */
@NullMarked
package dev.fenceline.internal.confirm;

import org.jspecify.annotations.NullMarked;
