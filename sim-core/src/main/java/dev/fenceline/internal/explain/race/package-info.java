/** Finds the link that is missing between two accesses, and words the fix. */
@NullMarked
package dev.fenceline.internal.explain.race;

import org.jspecify.annotations.NullMarked;
