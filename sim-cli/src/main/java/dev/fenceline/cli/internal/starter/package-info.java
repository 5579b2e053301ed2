/** Writes a first scenario for the kernels of a CUDA or PTX file. */
@NullMarked
package dev.fenceline.cli.internal.starter;

import org.jspecify.annotations.NullMarked;
