/** Follows a thread round its loops, and finds the passes that can be left out. */
@NullMarked
package dev.fenceline.internal.interpreter.loop;

import org.jspecify.annotations.NullMarked;
