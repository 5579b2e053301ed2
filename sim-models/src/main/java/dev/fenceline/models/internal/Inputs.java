package dev.fenceline.models.internal;

import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Type;
import java.util.Arrays;

/**
 * The u32 inputs of a collective. They differ by round, rank and element, and spell all three in
 * decimal, so that a wrong value shows where it came from: 215 is round 2, rank 1, element 5.
 */
public record Inputs(int ranks, int elements) {
  public long at(int round, int rank, int element) {
    return ((round * decimalRoom(ranks) + rank) * decimalRoom(elements) + element)
        & CommonParams.U32_MAX;
  }

  public long sum(int round, int element) {
    long sum = 0;
    for (int rank = 0; rank < ranks; rank++) {
      sum += at(round, rank, element);
    }
    return sum & CommonParams.U32_MAX;
  }

  /** Declares a buffer that holds each round's input, one after the other. */
  public Buffer declare(Host host, String name) {
    return host.buffer(
        name,
        Type.U32,
        (long) host.repeat() * elements,
        (rank, index) -> at(index / elements + 1, rank, index % elements));
  }

  /** Where the thread's round starts in a buffer from {@link #declare}. */
  public Address of(GpuThread t, Buffer declared) {
    return declared.at((t.round() - 1L) * elements);
  }

  /** The first element of each vector that a thread handles when the grid strides over them all. */
  public int[] gridStride(GpuThread t, int vector) {
    int first = (t.blockIdx() * t.blockDim() + t.threadIdx()) * vector;
    int stride = t.gridDim() * t.blockDim() * vector;
    return strided(first, elements, stride);
  }

  /**
   * The values of {@code for (i = first; i < end; i += stride)}. Every thread asks, so no stream.
   */
  public static int[] strided(int first, int end, int stride) {
    int[] values = new int[first < end ? (end - 1 - first) / stride + 1 : 0];
    Arrays.setAll(values, step -> first + step * stride);
    return values;
  }

  private static long decimalRoom(int count) {
    long room = 10;
    while (room < count) {
      room *= 10;
    }
    return room;
  }
}
