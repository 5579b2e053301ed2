/** The findings that a team has accepted, and the file that holds them. */
@NullMarked
package dev.fenceline.cli.internal.baseline;

import org.jspecify.annotations.NullMarked;
