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
 *
 * <p>Start at {@code Prover}, which plans the runs. The parts of a run share much state, so they
 * are one package:
 *
 * <ul>
 *   <li><b>The run</b>: {@code ProofRun}, made to a {@code RunPlan}, gives an {@code Attempt}.
 *       {@code Rule} lists its conditions.
 *   <li><b>Launches</b>: {@code Streams} starts blocks; {@code Residency} and {@code StreamWaits}
 *       show that no other order of starts hangs. A dependent launch runs after its primary, and
 *       gains its order only in {@code PrimaryWaits}.
 *   <li><b>Stepping</b>: {@code WarpInterpreter} runs the {@code Step}s of a {@code FlatCode} for a
 *       {@code Warp}; {@code Barriers}, {@code Exchanges} and {@code Agents} join and fork them.
 *       {@code Taints} follows undefined values.
 *   <li><b>Weak accesses</b>: {@code WeakAccesses} holds each against the history in a {@code
 *       Page}.
 *   <li><b>Strong accesses</b>: {@code StrongAccesses} and {@code Chains} keep the {@code Version}s
 *       of a {@code SyncWord}; {@code WordRaces} and {@code Tearing} check them.
 *   <li><b>Waits</b>: {@code WaitAnalysis} has a {@code Probe} try each value, and {@code
 *       WaitCommit} makes the accesses. {@code WordWaits} decides whole classes of values, {@code
 *       WideWaits} many words, and {@code GroupWaits} the waits with a vote or barrier in them.
 *   <li><b>Atomics in any order</b>: {@code OpenOrders} holds {@code Draws}, whose results go to
 *       {@code Tickets}, {@code Winners} and {@code ArrivalCounts}; {@code Locks}; and {@code
 *       UpdateLoop}. {@code Symbols} follows the values that turn on the order, and {@code
 *       StandIns} run for whichever block gets a result.
 *   <li><b>Accepted findings</b>: {@code AcceptedFindings}, {@code AcceptedRaces} and {@code
 *       RacyBranches} take the proof past them, with a {@code RacyHistory} for the {@code
 *       RacyWords}.
 *   <li><b>Asynchronous work</b>: {@code MbarrierOperations}, {@code TileOperations} with their
 *       {@code WorkQueues}, and {@code FabricOperations}, ordered by {@code ProxyFences}, {@code
 *       TensormapFences}, {@code AsyncProxyFences} and {@code RestrictedFences}.
 * </ul>
 */
@NullMarked
package dev.fenceline.internal.engine.prove;

import org.jspecify.annotations.NullMarked;
