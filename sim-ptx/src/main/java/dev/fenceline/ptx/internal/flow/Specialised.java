package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.module.Origin;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A kernel in one launch. Its threads share one {@link Code}, but for warps that meet with lanes
 * missing, which share one for each mask of lanes. Not for several threads at once.
 */
public final class Specialised {
  private static final int WARP = 32;
  private static final long ALL_LANES = (1L << WARP) - 1;

  /** Set in the mask of every warp of a block in which some warp has lanes missing. */
  private static final long SHORT_WARPS = 1L << WARP;

  /**
   * What a launch gives its kernel, by register.
   *
   * @param common the values that all its threads share
   * @param prologue computes the rest from the indices of the thread and its block
   * @param perThread those of the rest that differ within a block
   * @param lanes takes the mask of the lanes that a warp waits for
   * @param shortWarps takes 1 if any warp of the block has lanes missing
   */
  public record Inputs(
      SortedMap<Integer, Long> common,
      Consumer<Prologue> prologue,
      List<Integer> perThread,
      int lanes,
      int shortWarps,
      int blockSize) {}

  private final Kernel kernel;
  private final Inputs inputs;
  private final List<Region> regions;
  private final SourceText sources;
  private final boolean readsLanes;
  private final boolean countsWarps;
  private final boolean hasNewConstants;
  private final Map<Long, Code> codeByMask = new HashMap<>();
  private final Map<Long, Lanes> lanesByMask = new HashMap<>();
  private final Map<List<Long>, List<Code>> threadsByMasks = new HashMap<>();
  private final Map<Integer, List<Code>> threadsByBlock = new HashMap<>();

  /** Null once every block is known to be like the first. */
  private @Nullable Graph graph;

  private List<Code> ofEveryBlock = List.of();

  Specialised(Kernel kernel, Graph bound, Inputs inputs, List<Region> regions, SourceText sources) {
    this.kernel = kernel;
    this.inputs = inputs;
    this.regions = regions;
    this.sources = sources;
    BitSet read = new BitSet();
    bound.nodes().forEach(node -> node.reads().forEach(read::set));
    readsLanes = read.get(inputs.lanes());
    countsWarps = read.get(inputs.shortWarps());
    Prologue prologue = new Prologue(bound, read);
    inputs.prologue().accept(prologue);
    graph = prologue.withKernel();
    hasNewConstants = prologue.setsConstants();
  }

  /** The code of each thread of a block. */
  public List<Code> threads(int block) {
    Graph whole = graph;
    if (whole == null) {
      return ofEveryBlock;
    }
    List<Code> threads = threadsByBlock.get(block);
    if (threads == null) {
      threads = threadsByMasks.computeIfAbsent(masks(whole, block), masks -> threads(whole, masks));
      threadsByBlock.put(block, threads);
      if (lanesByMask.values().stream().noneMatch(Lanes::dependsOnBlock)) {
        ofEveryBlock = threads;
        graph = null;
        lanesByMask.clear();
      }
    }
    return threads;
  }

  private List<Long> masks(Graph whole, int block) {
    int warps = (inputs.blockSize() + WARP - 1) / WARP;
    if (!readsLanes) {
      return Collections.nCopies(warps, 0L);
    }
    List<Long> masks = new ArrayList<>();
    for (int first = 0; first < inputs.blockSize(); first += WARP) {
      int width = Math.min(WARP, inputs.blockSize() - first);
      Lanes lanes =
          lanesByMask.computeIfAbsent(
              (1L << width) - 1,
              existing -> {
                Graph folded = withLanes(whole, existing | SHORT_WARPS);
                return new Lanes(folded, kernel.folder(folded, regions), regions);
              });
      masks.add(lanes.staying(block, first, width));
    }
    return !countsWarps || masks.stream().allMatch(mask -> mask == ALL_LANES)
        ? masks
        : masks.stream().map(mask -> mask | SHORT_WARPS).toList();
  }

  private List<Code> threads(Graph whole, List<Long> masks) {
    List<Code> warps =
        masks.stream()
            .map(mask -> codeByMask.computeIfAbsent(mask, unused -> code(withLanes(whole, mask))))
            .toList();
    // A block keeps a list of this kind as it is.
    return List.copyOf(
        IntStream.range(0, inputs.blockSize())
            .mapToObj(thread -> warps.get(thread / WARP))
            .toList());
  }

  private Graph withLanes(Graph whole, long mask) {
    Graph folded =
        readsLanes || hasNewConstants
            ? kernel
                .folder(whole, regions)
                .fold(
                    new TreeMap<>(
                        Map.of(
                            inputs.lanes(),
                            mask & ALL_LANES,
                            inputs.shortWarps(),
                            mask / SHORT_WARPS)))
            : whole;
    Pruner.dropValues(folded);
    return folded;
  }

  /** The synchronising lines that the launch cannot reach go at the end, for a pass to name. */
  private Code code(Graph folded) {
    ConstantLoads.hoist(folded, regions);
    UnsetRegisters.markRest(folded, kernel.memory());
    Set<Origin> listed = new HashSet<>();
    folded.nodes().stream().filter(Node::synchronises).forEach(node -> listed.add(node.origin));
    return CodeEmitter.of(
        folded,
        kernel.synchronising().stream().filter(node -> listed.add(node.origin)).toList(),
        sources);
  }
}
