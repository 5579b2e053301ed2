/** Bulk copies, fabric operations and mbarriers, as the events of their issuers and agents. */
@NullMarked
package dev.fenceline.internal.interpreter.async;

import org.jspecify.annotations.NullMarked;
