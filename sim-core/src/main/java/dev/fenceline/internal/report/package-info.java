/** Results as plain data, complete without the program. */
@NullMarked
package dev.fenceline.internal.report;

import org.jspecify.annotations.NullMarked;
