/** Explains a hang: who waits for what. */
@NullMarked
package dev.fenceline.internal.explain.hang;

import org.jspecify.annotations.NullMarked;
