package dev.fenceline.models.mscclpp;

import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Shape;
import dev.fenceline.models.internal.Inputs;
import java.util.Arrays;

/** What the kernels of this package share. */
abstract class MscclppKernel implements Kernel {
  private static final int MAX_ELEMENTS = 1 << 22;

  @Override
  public Shape shape() {
    return Shape.of(2, 1, 2).withRepeat(2);
  }

  final void requirePeers(Host host) {
    host.require(host.gpus() > 1, name() + " needs a peer; set `gpus` to at least 2");
    host.require(
        host.nodes() == 1, name() + " maps its peers' memory, on one node; set `nodes` to 1");
  }

  /** Reads the element count, which by default gives each thread {@code granule} elements. */
  static Inputs inputs(Host host, int granule) {
    long threads = (long) host.blocks() * host.threads();
    int byDefault = granule * (int) Math.min(threads, MAX_ELEMENTS / granule);
    int elements =
        host.intParam(
            "elements",
            byDefault,
            1,
            MAX_ELEMENTS,
            "numbers on each GPU; by default enough for every thread");
    host.require(
        elements % granule == 0,
        "`elements` must be a multiple of " + granule + ", not " + elements);
    return new Inputs(host.gpus(), elements);
  }

  /** The other ranks, in ascending order. */
  static int[] peers(GpuThread t) {
    int[] peers = new int[t.ranks() - 1];
    Arrays.setAll(peers, i -> i < t.rank() ? i : i + 1);
    return peers;
  }

  static int threadInGrid(GpuThread t) {
    return t.blockIdx() * t.blockDim() + t.threadIdx();
  }

  static int gridThreads(GpuThread t) {
    return t.gridDim() * t.blockDim();
  }
}
