/** Runs a whole program's host code as a process, and talks to the stand-in runtime inside it. */
@NullMarked
package dev.fenceline.cli.internal.host.process;

import org.jspecify.annotations.NullMarked;
