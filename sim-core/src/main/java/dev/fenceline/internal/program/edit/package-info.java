/** Changes to the ordering of any program, named by source line. */
@NullMarked
package dev.fenceline.internal.program.edit;

import org.jspecify.annotations.NullMarked;
