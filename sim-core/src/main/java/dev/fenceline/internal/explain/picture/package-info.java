/** Chooses the steps of an execution to show, as a trace and as a graph. */
@NullMarked
package dev.fenceline.internal.explain.picture;

import org.jspecify.annotations.NullMarked;
