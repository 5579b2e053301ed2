/** Builds a whole program, and the stand-in runtime from the C sources beside this package. */
@NullMarked
package dev.fenceline.cli.internal.host.build;

import org.jspecify.annotations.NullMarked;
