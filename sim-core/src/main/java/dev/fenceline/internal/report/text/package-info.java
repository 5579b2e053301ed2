/** Prints results for a terminal. */
@NullMarked
package dev.fenceline.internal.report.text;

import org.jspecify.annotations.NullMarked;
