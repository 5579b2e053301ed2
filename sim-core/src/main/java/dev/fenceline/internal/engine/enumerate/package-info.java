/** The reference enumerator: brute force over the axioms, exact, for litmus-sized programs. */
@NullMarked
package dev.fenceline.internal.engine.enumerate;

import org.jspecify.annotations.NullMarked;
