package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.runtime.Pointers.Place;
import dev.fenceline.cli.internal.host.work.Allocation.Kind;
import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.cli.internal.host.work.Work.Rows;
import dev.fenceline.internal.program.Assumption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;

/** Copies and memsets, and how long the host waits for each. */
final class CopyCalls {
  private static final long MOST_PAGEABLE_BYTES = 1L << 30;

  private final RuntimeState state;
  private final StreamOrder order;

  CopyCalls(RuntimeState state) {
    this.state = state;
    this.order = state.order;
  }

  void addTo(CallTable table) {
    addCopy(table, "cudaMemcpy", call -> CopyRequest.plain(call, state));
    addCopy(table, "cudaMemcpy2D", call -> CopyRequest.pitched(call, state));
    addCopy(table, "cudaMemcpyToSymbol", call -> CopyRequest.withSymbol(true, call, state));
    addCopy(table, "cudaMemcpyFromSymbol", call -> CopyRequest.withSymbol(false, call, state));
    addCopy(
        table,
        "cudaMemcpy3D",
        call ->
            CopyRequest.inThreeDimensions(
                call.struct(call.next(), CopyRequest.PARAMETERS_BYTES), state));
    table.add("cudaMemcpyPeer", this::copyBetweenPeers);
    table.add(
        "cudaMemcpyPeerAsync",
        call ->
            copy(
                CopyRequest.betweenPeers(call, state, new ArrayList<>()),
                state.stream(call.next(), call),
                false,
                call));
    addMemset(
        table,
        "cudaMemset",
        call -> {
          long address = call.next();
          int value = call.nextInt();
          return fill(Rows.of(address, call.next()), value, 1, state);
        });
    addMemset(
        table,
        "cudaMemset2D",
        call -> {
          long address = call.next();
          long pitch = call.next();
          int value = call.nextInt();
          return fill(CopyRequest.rows(address, call.next(), call.next(), pitch), value, 1, state);
        });
    addMemset(table, "cudaMemset3D", this::fill3D);
    // CUTLASS fills its workspaces with the driver's.
    for (int bytes : List.of(Byte.BYTES, Short.BYTES, Integer.BYTES)) {
      addMemset(
          table,
          "cuMemsetD" + Byte.SIZE * bytes,
          call -> {
            long address = call.next();
            int value = call.nextInt();
            return fill(Rows.of(address, bytes * call.next()), value, bytes, state);
          });
    }
  }

  private void addCopy(CallTable table, String name, Function<HostCall, CopyRequest> reader) {
    table.add(name, call -> copy(reader.apply(call), state.stream(0, call), true, call));
    table.add(
        name + "Async",
        call -> copy(reader.apply(call), state.stream(call.next(), call), false, call));
  }

  private void addMemset(CallTable table, String name, Function<HostCall, List<Work>> reader) {
    table.add(
        name + "Async",
        call -> {
          List<Work> parts = reader.apply(call);
          state.enqueue(state.stream(call.next(), call), parts, call);
        });
    table.add(
        name,
        call -> {
          List<Work> parts = reader.apply(call);
          CudaStream stream = state.stream(0, call);
          state.enqueue(stream, parts, call);
          if (stream.capture == null
              && !parts.isEmpty()
              && state
                  .pointers
                  .place(((Work.Fill) parts.get(0)).to(), "destination")
                  .is(Kind.PINNED)) {
            order.await(stream.tail, call);
          }
        });
  }

  static List<Work> fill(Rows rows, int value, int valueBytes, RuntimeState state) {
    if (rows.width() == 0 || rows.height() == 0) {
      return List.of();
    }
    Place place = state.pointers.place(rows, "destination");
    if (place.allocation() == null) {
      throw CudaError.INVALID_VALUE.misuse("its destination is pageable host memory");
    }
    int kept = (int) (value & ((1L << (Byte.SIZE * valueBytes)) - 1));
    return List.of(new Work.Fill(place.rows(), kept, valueBytes));
  }

  private List<Work> fill3D(HostCall call) {
    long address = call.nextOnStack();
    long pitch = call.nextOnStack();
    call.nextOnStack();
    long slicePitch = pitch * call.nextOnStack();
    long width = call.nextOnStack();
    long height = call.nextOnStack();
    int value = call.nextInt();
    return LongStream.range(0, call.nextOnStack())
        .mapToObj(z -> CopyRequest.rows(address + z * slicePitch, width, height, pitch))
        .flatMap(rows -> fill(rows, value, 1, state).stream())
        .toList();
  }

  private void copyBetweenPeers(HostCall call) {
    state.requireSafeInCapture();
    List<Integer> involved = new ArrayList<>(List.of(state.gpu));
    CopyRequest.betweenPeers(call, state, involved)
        .frozen()
        .forEach(copy -> order.serialise(involved, copy, call));
  }

  private void copy(CopyRequest request, CudaStream stream, boolean blocks, HostCall call) {
    if (stream.capture != null) {
      if (blocks) {
        throw CudaError.STREAM_CAPTURE_UNSUPPORTED.misuse("its stream is being captured");
      }
      state.enqueue(stream, request.frozen(), call);
      return;
    }
    for (CopyRequest.Slice slice : request.slices()) {
      Place to = slice.to();
      Place from = slice.from();
      if (from.allocation() == null) {
        fromPageable(to, from.rows(), stream, blocks, call);
      } else if (to.allocation() == null) {
        toPageable(to.rows(), from, stream, blocks, call);
      } else {
        Frontier copy = Frontier.of(enqueue(new Work.Copy(to.rows(), from.rows()), stream, call));
        boolean isOnDevice =
            request.direction() == CopyRequest.DEVICE_TO_DEVICE
                || (to.is(Kind.DEVICE) && from.is(Kind.DEVICE));
        if (blocks && !isOnDevice) {
          order.await(copy, call);
        }
      }
    }
  }

  /** The source is staged before the call returns; only a copy to the host has landed by then. */
  private void fromPageable(Place to, Rows from, CudaStream stream, boolean blocks, HostCall call) {
    requireModest(from);
    if (blocks || to.allocation() == null) {
      order.await(order.next(stream), call);
    } else {
      order.mayBlockOn(order.next(stream), call);
    }
    List<byte[]> rows =
        LongStream.range(0, from.height())
            .mapToObj(
                row -> call.memory.read(from.address() + row * from.pitch(), (int) from.width()))
            .toList();
    if (to.allocation() == null) {
      for (int row = 0; row < rows.size(); row++) {
        call.memory.write(to.rows().address() + row * to.rows().pitch(), rows.get(row));
      }
      return;
    }
    Ticket task = enqueue(new Work.Upload(to.rows(), rows), stream, call);
    if (to.is(Kind.PINNED) || (blocks && to.is(Kind.MANAGED))) {
      order.await(Frontier.of(task), call);
    }
  }

  private void toPageable(Rows to, Place from, CudaStream stream, boolean blocks, HostCall call) {
    requireModest(to);
    Ticket task = enqueue(new Work.Download(from.rows()), stream, call);
    if (blocks) {
      order.await(Frontier.of(task), call);
    } else {
      state.relyOn(Assumption.FILLED_PAGEABLE, "to pageable memory ");
    }
    byte[] bytes = state.gpus.download(task, call.name(), call.site());
    int width = (int) to.width();
    for (int row = 0; row < to.height(); row++) {
      call.memory.write(
          to.address() + row * to.pitch(),
          to.height() == 1 ? bytes : Arrays.copyOfRange(bytes, row * width, (row + 1) * width));
    }
  }

  private Ticket enqueue(Work work, CudaStream stream, HostCall call) {
    return order.enqueue(stream, work, false, call.name(), call.site());
  }

  private static void requireModest(Rows rows) {
    if (rows.width() < 0
        || rows.height() < 0
        || (double) rows.width() * rows.height() > MOST_PAGEABLE_BYTES) {
      throw CallFailure.unsupported("of more than 1 GiB of pageable memory");
    }
  }
}
