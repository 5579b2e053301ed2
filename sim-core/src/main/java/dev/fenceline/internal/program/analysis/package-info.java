/** What can be told about some code without running it: its loops, and its live registers. */
@NullMarked
package dev.fenceline.internal.program.analysis;

import org.jspecify.annotations.NullMarked;
