package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.runtime.Pointers.Place;
import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.cli.internal.host.work.Work.Rows;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A copy as a call's arguments give it, with a slice for each step along z.
 *
 * @param direction a {@code cudaMemcpyKind}
 */
record CopyRequest(List<Slice> slices, int direction) {
  static final int DEVICE_TO_DEVICE = 3;
  static final int PARAMETERS_BYTES = 160;
  private static final int BY_ADDRESS = 4;

  record Slice(Place to, Place from) {
    boolean isPageable() {
      return to.allocation() == null || from.allocation() == null;
    }
  }

  /** Reads {@code to, from, bytes, kind}. */
  static CopyRequest plain(HostCall call, RuntimeState state) {
    long to = call.next();
    long from = call.next();
    long bytes = call.next();
    return of(Rows.of(to, bytes), Rows.of(from, bytes), call.nextInt(), state);
  }

  /** Reads {@code to, its GPU, from, its GPU, bytes}. */
  static CopyRequest betweenPeers(HostCall call, RuntimeState state, List<Integer> gpus) {
    long to = call.next();
    gpus.add(state.requireGpu(call.nextInt()));
    long from = call.next();
    gpus.add(state.requireGpu(call.nextInt()));
    long bytes = call.next();
    return of(Rows.of(to, bytes), Rows.of(from, bytes), DEVICE_TO_DEVICE, state);
  }

  /** Reads {@code to, its pitch, from, its pitch, width, height, kind}. */
  static CopyRequest pitched(HostCall call, RuntimeState state) {
    long to = call.next();
    long toPitch = call.next();
    long from = call.next();
    long fromPitch = call.next();
    long width = call.next();
    long height = call.next();
    return of(
        rows(to, width, height, toPitch),
        rows(from, width, height, fromPitch),
        call.nextInt(),
        state);
  }

  /** Reads {@code to, from, bytes, offset, kind}, where one of the two is a variable. */
  static CopyRequest withSymbol(boolean isTarget, HostCall call, RuntimeState state) {
    long to = call.next();
    long from = call.next();
    long bytes = call.next();
    long offset = call.next();
    Allocation variable = state.registry.variable(isTarget ? to : from, state.gpu, call);
    long address = variable.address() + offset;
    if (!variable.holds(address, bytes)) {
      throw CudaError.INVALID_VALUE.misuse(
          "it copies %s bytes at offset %s of `%s`, which has %s",
          bytes, offset, variable.name(), variable.bytes());
    }
    return of(
        Rows.of(isTarget ? address : to, bytes),
        Rows.of(isTarget ? from : address, bytes),
        call.nextInt(),
        state);
  }

  /** From a {@code cudaMemcpy3DParms}. */
  static CopyRequest inThreeDimensions(ByteBuffer struct, RuntimeState state) {
    if (struct.getLong(0) != 0 || struct.getLong(64) != 0) {
      throw CallFailure.unsupported("with a CUDA array");
    }
    int direction = struct.getInt(152);
    List<Slice> slices = new ArrayList<>();
    for (long z = 0; z < struct.getLong(144); z++) {
      slices.addAll(of(slice(struct, 64, z), slice(struct, 0, z), direction, state).slices);
    }
    return new CopyRequest(slices, direction);
  }

  /** A side has an array, a position and a {@code cudaPitchedPtr}. */
  private static Rows slice(ByteBuffer struct, int side, long z) {
    long pitch = struct.getLong(side + 40);
    long row =
        (struct.getLong(side + 24) + z) * struct.getLong(side + 56) + struct.getLong(side + 16);
    long start = struct.getLong(side + 32) + row * pitch + struct.getLong(side + 8);
    return rows(start, struct.getLong(128), struct.getLong(136), pitch);
  }

  static Rows rows(long address, long width, long height, long pitch) {
    if (height > 1 && pitch < width) {
      throw CudaError.INVALID_PITCH_VALUE.misuse(
          "rows of %s bytes have a pitch of %s", width, pitch);
    }
    return new Rows(address, width, height, height == 1 ? width : pitch);
  }

  private static CopyRequest of(Rows to, Rows from, int direction, RuntimeState state) {
    if (direction < 0 || direction > BY_ADDRESS) {
      throw CudaError.INVALID_MEMCPY_DIRECTION.misuse("its kind is %s", direction);
    } else if (to.width() == 0 || to.height() == 0) {
      return new CopyRequest(List.of(), direction);
    }
    Slice slice =
        new Slice(
            side(to, "destination", direction, 1, state),
            side(from, "source", direction, 2, state));
    return new CopyRequest(List.of(slice), direction);
  }

  /**
   * @param onDevice the bit of a direction that puts this side on the device
   */
  private static Place side(
      Rows rows, String role, int direction, int onDevice, RuntimeState state) {
    Place place = state.pointers.place(rows, role);
    if (direction != BY_ADDRESS && (direction & onDevice) != 0 && place.allocation() == null) {
      throw CudaError.INVALID_VALUE.misuse(
          "its kind puts the %s on the device, but that is pageable host memory", role);
    } else if (direction != BY_ADDRESS
        && (direction & onDevice) == 0
        && place.is(Allocation.Kind.DEVICE)) {
      throw CudaError.INVALID_VALUE.misuse(
          "its kind puts the %s on the host, but that is device memory", role);
    }
    return place;
  }

  /** For a graph, which would reach pageable memory at a time that the host cannot be held to. */
  List<Work> frozen() {
    if (slices.stream().anyMatch(Slice::isPageable)) {
      throw CallFailure.unsupported("in a graph, with host memory that is not pinned,");
    }
    return slices.stream()
        .<Work>map(slice -> new Work.Copy(slice.to.rows(), slice.from.rows()))
        .toList();
  }
}
