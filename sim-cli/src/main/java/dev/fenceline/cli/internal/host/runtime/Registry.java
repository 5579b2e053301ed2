package dev.fenceline.cli.internal.host.runtime;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Gpus;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The kernels and variables that nvcc's code announces before {@code main}. */
final class Registry {
  /** Its compute capability. */
  static final int H100 = 90;

  /** A fat binary, which is read when it is first needed. */
  private static final class Embedded {
    final int position;
    final long wrapper;
    final Set<Integer> loadedOn = new HashSet<>();
    final Set<Integer> resetOn = new HashSet<>();
    boolean hasVariables;
    @Nullable List<FatBinary.Image> images;
    @Nullable PtxModule module;

    Embedded(int position, long wrapper) {
      this.position = position;
      this.wrapper = wrapper;
    }

    List<FatBinary.Image> images(HostCall call) {
      if (images == null) {
        images = FatBinary.images(wrapper, call);
      }
      return images;
    }
  }

  private record Symbol(Embedded binary, String name) {}

  private final Gpus gpus;
  private final ParsedModules parsed;
  private final Map<Long, Embedded> binaries = new LinkedHashMap<>();
  private final Map<Long, Symbol> functions = new HashMap<>();
  private final Map<Long, Symbol> variables = new HashMap<>();
  private final Map<Long, Allocation> managed = new HashMap<>();
  private final Map<Integer, Map<Long, LoadedKernel>> loaded = new HashMap<>();
  private int registered;

  Registry(Gpus gpus, ParsedModules parsed) {
    this.gpus = gpus;
    this.parsed = parsed;
  }

  void addTo(CallTable table) {
    table.add(
        "__cudaRegisterFatBinary",
        call -> {
          long wrapper = call.next();
          binaries.put(wrapper, new Embedded(registered++, wrapper));
          call.answer(wrapper);
        });
    table.add("__cudaUnregisterFatBinary", call -> binaries.remove(call.next()));
    table.add("__cudaRegisterFunction", call -> register(call, functions));
    table.add("__cudaRegisterVar", call -> symbol(call, variables).binary.hasVariables = true);
    table.add("__cudaRegisterManagedVar", this::registerManaged);
    table.add("__cudaInitModule", call -> call.answer(1));
    table.ignore("__cudaRegisterFatBinaryEnd");
    // A kernel's handle is its address in the host.
    for (String name : List.of("__cudaGetKernel", "cudaGetKernel", "cudaGetFuncBySymbol")) {
      table.add(name, call -> call.putLong(call.next(), call.next()));
    }
  }

  boolean isEmpty() {
    return registered == 0;
  }

  /** An H100's, unless some code needs a newer GPU. */
  int capability(HostCall call) {
    return binaries.values().stream()
        .flatMap(binary -> binary.images(call).stream())
        .map(FatBinary.Image::architecture)
        .reduce(H100, Math::max);
  }

  private long register(HostCall call, Map<Long, Symbol> symbols) {
    Embedded binary = requireNonNull(binaries.get(call.next()));
    long address = call.next();
    call.next();
    symbols.put(address, new Symbol(binary, call.text(call.next())));
    return address;
  }

  private Symbol symbol(HostCall call, Map<Long, Symbol> symbols) {
    return requireNonNull(symbols.get(register(call, symbols)));
  }

  private void registerManaged(HostCall call) {
    long pointer = register(call, variables);
    Symbol symbol = requireNonNull(variables.remove(pointer));
    symbol.binary.hasVariables = true;
    Allocation memory = gpus.managedVariable(module(symbol, call), symbol.name);
    call.memory.map(memory.hostAddress(), memory.bytes());
    call.putLong(pointer, memory.hostAddress());
    managed.put(memory.hostAddress(), memory);
  }

  LoadedKernel kernel(long function, int gpu, HostCall call) {
    Symbol symbol = functions.get(function);
    if (symbol == null) {
      throw CudaError.INVALID_DEVICE_FUNCTION.misuse("the function is not a kernel");
    }
    return loaded
        .computeIfAbsent(gpu, first -> new HashMap<>())
        .computeIfAbsent(function, first -> load(function, symbol, gpu, call));
  }

  /** For a kernel that a graph's node has had on that GPU. */
  LoadedKernel loaded(Routine kernel, int gpu) {
    return loaded.getOrDefault(gpu, Map.of()).values().stream()
        .filter(one -> one.routine.equals(kernel))
        .findFirst()
        .orElseThrow(() -> CallFailure.unsupported("of a node of another GPU"));
  }

  private LoadedKernel load(long function, Symbol symbol, int gpu, HostCall call) {
    PtxModule module = moduleOn(gpu, symbol, call);
    Routine kernel = module.routines().get(symbol.name);
    if (kernel == null) {
      throw noPtx(symbol);
    }
    return new LoadedKernel(
        function,
        module,
        kernel,
        symbol.binary.images(call).get(0).architecture(),
        gpus.staticSharedBytes(module, kernel));
  }

  Allocation variable(long address, int gpu, HostCall call) {
    Symbol symbol = variables.get(address);
    if (symbol != null) {
      return gpus.variable(moduleOn(gpu, symbol, call), symbol.name, gpu);
    }
    return Optional.ofNullable(managed.get(address))
        .orElseThrow(
            () ->
                CudaError.INVALID_SYMBOL.misuse(
                    "the symbol is not a __device__ or __constant__ variable"));
  }

  void reset(int gpu) {
    loaded.remove(gpu);
    binaries.values().stream()
        .filter(binary -> binary.hasVariables && binary.loadedOn.contains(gpu))
        .forEach(binary -> binary.resetOn.add(gpu));
  }

  private PtxModule moduleOn(int gpu, Symbol symbol, HostCall call) {
    if (symbol.binary.resetOn.contains(gpu)) {
      throw CallFailure.unsupported("after a cudaDeviceReset of __device__ variables");
    }
    symbol.binary.loadedOn.add(gpu);
    return module(symbol, call);
  }

  private PtxModule module(Symbol symbol, HostCall call) {
    Embedded binary = symbol.binary;
    if (binary.module == null) {
      List<String> texts =
          binary.images(call).stream().map(image -> image.text(call.memory)).toList();
      if (texts.isEmpty()) {
        throw noPtx(symbol);
      }
      binary.module = parsed.of(binary.position, texts);
    }
    return binary.module;
  }

  private static BadInputException noPtx(Symbol symbol) {
    return new BadInputException(
        "it holds no PTX for `%s`; build it with `-gencode arch=compute_90a,code=compute_90a -lineinfo`"
            .formatted(SourceName.of(symbol.name)));
  }
}
