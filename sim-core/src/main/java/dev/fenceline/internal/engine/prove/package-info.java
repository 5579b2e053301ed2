/**
 * The prover: one run that stands for every execution. It grants only the ordering that every
 * execution has, and checks that no read could have led elsewhere. It keeps no graph.
 *
 * <p>It keeps two orders. The <em>causal</em> one is base causality, less the edges that some
 * execution lacks; races and coherence are judged by it alone. The <em>forced</em> one adds an edge
 * into each wait from the least write that ends it, whatever their orders and scopes. Its one use
 * is that a wait cannot take a write that is forced after it.
 *
 * <p>Take any other execution, and its first departure from the run. Until there it has only the
 * run's writes, and at least the run's ordering. A plain read sees one write, as nothing races. A
 * strong read takes a write that was checked to give the same live state and no less ordering. A
 * barrier has the same members, as each arrival follows the phase before. So there is no departure.
 */
@NullMarked
package dev.fenceline.internal.engine.prove;

import org.jspecify.annotations.NullMarked;
