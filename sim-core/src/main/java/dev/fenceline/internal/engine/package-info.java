/** What the reference enumerator and the explorer share: how runs end, and what they add up to. */
@NullMarked
package dev.fenceline.internal.engine;

import org.jspecify.annotations.NullMarked;
