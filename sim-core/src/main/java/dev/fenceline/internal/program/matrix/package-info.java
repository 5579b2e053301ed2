/** What tensor cores compute, and where they find it: pure functions that all engines share. */
@NullMarked
package dev.fenceline.internal.program.matrix;

import org.jspecify.annotations.NullMarked;
