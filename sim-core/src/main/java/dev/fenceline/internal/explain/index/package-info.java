/** Look-ups over one execution, and the words for its threads, memory and steps. */
@NullMarked
package dev.fenceline.internal.explain.index;

import org.jspecify.annotations.NullMarked;
