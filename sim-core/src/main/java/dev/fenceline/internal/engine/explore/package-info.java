/**
 * The explorer: a stateless search that visits each porf-acyclic execution once, after TruSt
 * (Kokologiannakis, Marmanis, Gladstein and Vafeiadis, POPL 2022). It branches on reads-from only;
 * coherence and the fence order are solved for.
 */
@NullMarked
package dev.fenceline.internal.engine.explore;

import org.jspecify.annotations.NullMarked;
