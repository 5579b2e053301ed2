/** What a whole program asks of its GPUs, as the CUDA calls hand it to the checker. */
@NullMarked
package dev.fenceline.cli.internal.host.work;

import org.jspecify.annotations.NullMarked;
