package dev.fenceline.internal.staging;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Grid;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/** A launch as the kernel declared it, before it is repeated and spread over the GPUs. */
final class DeclaredLaunch implements Grid {
  static final int MAX_BLOCK_THREADS = 1024;

  /** Up to this many threads in a grid, each is staged twice, to see that it comes out the same. */
  private static final int SMALL_GRID = 2048;

  private final Definition definition;
  private final String name;
  private final Consumer<GpuThread> body;
  private int blocks;
  private int threads;
  private int clusterSize = 1;
  private int stream;
  private boolean onHost;
  private final BitSet ranks = new BitSet();

  DeclaredLaunch(Definition definition, String name, Consumer<GpuThread> body) {
    this.definition = definition;
    this.name = name;
    this.body = body;
    this.blocks = definition.blocks();
    this.threads = definition.threads();
    ranks.set(0, definition.gpus());
  }

  @Override
  public Grid blocks(int blocks) {
    this.blocks = inRange("blocks", blocks, 1, Program.MAX_BLOCKS);
    return this;
  }

  @Override
  public Grid threads(int threads) {
    this.threads = inRange("threads a block", threads, 1, MAX_BLOCK_THREADS);
    return this;
  }

  @Override
  public Grid clusterSize(int blocks) {
    clusterSize = inRange("blocks a cluster", blocks, 1, Program.MAX_BLOCKS);
    return this;
  }

  @Override
  public Grid ranks(int... chosen) {
    definition.requireOpen();
    ranks.clear();
    for (int rank : chosen) {
      ranks.set(inRange("rank", rank, 0, definition.gpus() - 1));
    }
    return this;
  }

  @Override
  public Grid stream(int stream) {
    this.stream = inRange("stream", stream, 0, Integer.MAX_VALUE);
    return this;
  }

  @Override
  public Grid onHost() {
    onHost = true;
    return blocks(1).threads(1);
  }

  private int inRange(String what, int value, int min, int max) {
    definition.requireOpen();
    if (value < min || value > max) {
      throw new Refusal(
          "launch `"
              + name
              + "`: "
              + what
              + " must be from "
              + min
              + " to "
              + max
              + ", not "
              + value);
    }
    return value;
  }

  int threadsPerBlock() {
    return threads;
  }

  double blocksInAll() {
    return (double) ranks.cardinality() * blocks;
  }

  List<Launch> onEachGpu(int round, SiteFinder sites) {
    definition.require(
        !onHost || (blocks == 1 && threads == 1),
        "`" + name + "` runs on the host, as one thread; leave out `blocks` and `threads`");
    definition.require(
        blocks % clusterSize == 0,
        "launch `"
            + name
            + "` has clusters of "
            + clusterSize
            + " blocks, so `blocks` must be a multiple of that, not "
            + blocks);
    definition.require(
        clusterSize <= definition.machine().slots(),
        "launch `"
            + name
            + "` has clusters of "
            + clusterSize
            + " blocks, which start together, but a GPU holds only "
            + definition.machine().slots()
            + "; raise `sms` or `blocksPerSm`");
    return ranks.stream()
        .mapToObj(
            rank -> new Launch(name, rank, stream, round, onHost, new Blocks(rank, round, sites)))
        .toList();
  }

  /**
   * Stages a block each time that it is asked for, so that the caller decides how long it lives.
   */
  private final class Blocks extends AbstractList<Launch.Block> {
    private final int rank;
    private final int round;
    private final SiteFinder sites;
    private final boolean[] stable = new boolean[blocks];

    Blocks(int rank, int round, SiteFinder sites) {
      this.rank = rank;
      this.round = round;
      this.sites = sites;
    }

    @Override
    public int size() {
      return blocks;
    }

    @Override
    public Launch.Block get(int block) {
      Objects.checkIndex(block, blocks);
      List<Code> codes = new ArrayList<>();
      for (int thread = 0; thread < threads; thread++) {
        Cancellation.check();
        ThreadIndices position =
            new ThreadIndices(name, round, rank, block, blocks, thread, threads, clusterSize);
        List<Instruction> neighbour =
            thread == 0 ? List.of() : codes.get(thread - 1).instructions();
        // In a large grid, so are the first and the last, and each that takes a path of its own.
        boolean always =
            (long) blocks * threads <= SMALL_GRID || thread == 0 || thread == threads - 1;
        IntPredicate twice = length -> !stable[block] && (always || length != neighbour.size());
        codes.add(ThreadStager.stage(definition, position, body, sites, neighbour, twice));
      }
      stable[block] = true;
      return new Launch.Block(block / clusterSize, codes);
    }
  }
}
