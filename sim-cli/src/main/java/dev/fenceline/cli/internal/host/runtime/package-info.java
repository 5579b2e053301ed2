/**
 * CUDA's functions, as a whole program calls them: their checks, and the order that they promise.
 */
@NullMarked
package dev.fenceline.cli.internal.host.runtime;

import org.jspecify.annotations.NullMarked;
