/**
 * Base causality as the engines keep it: clocks, and release and acquire patterns. The axioms share
 * none of this, so that they can check it.
 */
@NullMarked
package dev.fenceline.internal.order;

import org.jspecify.annotations.NullMarked;
