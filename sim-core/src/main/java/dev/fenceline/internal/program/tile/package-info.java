/**
 * Asynchronous work on tiles, as data: which bytes it reads and writes, and how the ones follow
 * from the others. Each engine runs all such work in one way.
 */
@NullMarked
package dev.fenceline.internal.program.tile;

import org.jspecify.annotations.NullMarked;
