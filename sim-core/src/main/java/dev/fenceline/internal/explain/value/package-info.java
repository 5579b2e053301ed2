/** Explains a failed assertion by the read that took the wrong write. */
@NullMarked
package dev.fenceline.internal.explain.value;

import org.jspecify.annotations.NullMarked;
