/**
 * What the internal packages share, and what a caller hands to an engine to steer or watch it.
 * Nothing under {@code internal} is a stable API.
 */
@NullMarked
package dev.fenceline.internal;

import org.jspecify.annotations.NullMarked;
