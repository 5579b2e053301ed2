/** What threads do, as the memory model sees it. */
@NullMarked
package dev.fenceline.internal.execution;

import org.jspecify.annotations.NullMarked;
