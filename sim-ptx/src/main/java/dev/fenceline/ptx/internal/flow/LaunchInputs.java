package dev.fenceline.ptx.internal.flow;

import java.util.BitSet;
import java.util.SortedMap;
import java.util.function.Consumer;

/**
 * What a launch gives its kernel, by register.
 *
 * @param common the values that all its threads share
 * @param prologue computes the rest from the indices of the thread and its block
 * @param lanesDiverge takes 1 if the lanes of a warp may part ways before they meet
 */
public record LaunchInputs(
    SortedMap<Integer, Long> common, Consumer<Prologue> prologue, int lanesDiverge, int blockSize) {
  Prologue prologueOf(Graph graph) {
    BitSet read = new BitSet();
    graph.nodes().forEach(node -> node.reads().forEach(read::set));
    Prologue written = new Prologue(graph, read);
    prologue.accept(written);
    return written;
  }
}
