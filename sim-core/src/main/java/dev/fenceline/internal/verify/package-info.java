/** Decides a program: picks the engine, follows up on findings and writes the report. */
@NullMarked
package dev.fenceline.internal.verify;

import org.jspecify.annotations.NullMarked;
