package dev.fenceline.cli.internal.host.runtime;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.tile.TensorMap;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** The few functions of the driver that start no work. */
final class DriverCalls {
  private static final int NOT_FOUND = 500;
  private static final long FIRST_CONTEXT = 0x100;

  private final RuntimeState state;

  DriverCalls(RuntimeState state) {
    this.state = state;
  }

  void addTo(CallTable table) {
    table.ignore("cuInit");
    table.add("cuDeviceGetCount", call -> call.putInt(call.next(), state.machine.gpus()));
    table.add("cuDeviceGet", call -> call.putInt(call.next(), state.requireGpu(call.nextInt())));
    table.add(
        "cuDeviceGetName",
        call -> call.putText(call.next(), call.nextInt(), DeviceCalls.name(state, call)));
    table.add("cuDeviceTotalMem_v2", call -> call.putLong(call.next(), DeviceCalls.MEMORY_BYTES));
    table.add("cuCtxGetCurrent", call -> call.putLong(call.next(), FIRST_CONTEXT + state.gpu));
    table.add("cuCtxGetDevice", call -> call.putInt(call.next(), state.gpu));
    table.add("cuGetErrorName", call -> describe(call, CudaError::driverSymbol));
    table.add("cuGetErrorString", call -> describe(call, error -> error.text));
    table.add("cuTensorMapEncodeTiled", DriverCalls::encodeTiled);
    table.add(
        "cuTensorMapReplaceAddress",
        call -> {
          long map = call.next();
          long address = call.next();
          require(address % 16 == 0, "a tensor's address must be a multiple of 16");
          call.putLong(map + TensorMap.Field.GLOBAL_ADDRESS.offset(0), address);
        });
    table.add("cudaGetDriverEntryPoint", call -> find(call, 1, true));
    table.add("cudaGetDriverEntryPointByVersion", call -> find(call, 2, true));
    table.add("cuGetProcAddress", call -> findInDriver(call, false));
    table.add("cuGetProcAddress_v2", call -> findInDriver(call, true));
    table.add(
        "cuGetExportTable",
        call -> {
          requireSharedRuntime();
          throw CallFailure.unsupported("(libraries such as cuBLAS and NCCL call it)");
        });
  }

  private static void encodeTiled(HostCall call) {
    long map = call.next();
    int type = call.nextInt();
    int rank = call.nextInt();
    // Its alignment is not checked: GCC misplaces a returned map, and such programs run.
    require(rank >= 1 && rank <= TensorMap.MOST_RANK, "a tensor map has 1 to 5 dimensions");
    long address = call.next();
    List<Long> sizes = call.longs(call.next(), rank);
    List<Long> strides = call.longs(call.next(), rank - 1);
    List<Long> box = unsignedInts(call, rank);
    List<Long> steps = unsignedInts(call, rank);
    int interleave = call.nextInt();
    int swizzle = call.nextInt();
    require(Integer.toUnsignedLong(call.nextInt()) <= 3, "there is no such L2 promotion");
    try {
      TensorMap.Tiled tiled =
          new TensorMap.Tiled(
              type, address, sizes, strides, box, steps, interleave, swizzle, call.nextInt());
      call.put(map, HostCall.little(TensorMap.encode(tiled)));
    } catch (BadInputException refused) {
      require(false, requireNonNull(refused.getMessage()));
    }
  }

  private static List<Long> unsignedInts(HostCall call, int count) {
    ByteBuffer array = call.struct(call.next(), count * Integer.BYTES);
    return Stream.generate(() -> Integer.toUnsignedLong(array.getInt())).limit(count).toList();
  }

  private static void require(boolean holds, String rule) {
    if (!holds) {
      throw CudaError.INVALID_VALUE.misuse("%s", rule);
    }
  }

  private static void describe(HostCall call, Function<CudaError, String> words) {
    CudaError error =
        CudaError.withCode(call.nextInt()).orElseThrow(CudaError.INVALID_VALUE::returned);
    call.putLong(call.next(), call.keep(words.apply(error)));
  }

  private void findInDriver(HostCall call, boolean tellsStatus) {
    requireSharedRuntime();
    if (!find(call, 2, tellsStatus) && !tellsStatus) {
      call.answer(NOT_FOUND);
    }
  }

  /** A runtime other than the stand-in keeps the kernels to itself, and looks for the driver. */
  private void requireSharedRuntime() {
    if (state.registry.isEmpty()) {
      throw new BadInputException(
          "it has its own copy of the CUDA runtime, as is nvcc's default; link it with `-cudart shared`"
              + " (in CMake, -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared), using the nvcc that is on PATH");
    }
  }

  /** A function that is not supported is found too, and refused when it is called. */
  private static boolean find(HostCall call, int unheeded, boolean tellsStatus) {
    String name = call.text(call.next());
    long to = call.next();
    for (int skipped = 0; skipped < unheeded; skipped++) {
      call.next();
    }
    long status = tellsStatus ? call.next() : 0;
    long address = 0;
    if (name.matches("cu[A-Z]\\w{1,56}")) {
      boolean isRenamed = Set.of("cuDeviceTotalMem", "cuGetProcAddress").contains(name);
      address = call.memory.function(isRenamed ? name + "_v2" : name);
    }
    call.putLong(to, address);
    if (status != 0) {
      call.putInt(status, address == 0 ? 1 : 0);
    }
    return address != 0;
  }
}
