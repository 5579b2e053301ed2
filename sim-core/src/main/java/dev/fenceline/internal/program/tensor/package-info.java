/** Tensor memory, and the tcgen05 operations that one thread issues on it, as work on tiles. */
@NullMarked
package dev.fenceline.internal.program.tensor;

import org.jspecify.annotations.NullMarked;
