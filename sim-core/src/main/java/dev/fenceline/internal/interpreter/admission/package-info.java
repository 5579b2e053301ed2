/** The orders in which blocks and launches can get their SMs. */
@NullMarked
package dev.fenceline.internal.interpreter.admission;

import org.jspecify.annotations.NullMarked;
