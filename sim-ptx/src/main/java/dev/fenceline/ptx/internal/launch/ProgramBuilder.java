package dev.fenceline.ptx.internal.launch;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.tensor.TensorMemory;
import dev.fenceline.ptx.internal.decode.Decoded;
import dev.fenceline.ptx.internal.decode.Decoder;
import dev.fenceline.ptx.internal.decode.Input;
import dev.fenceline.ptx.internal.flow.PrivateMemory;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceName;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Builds the program in which some launches run a module's kernels. */
public final class ProgramBuilder {
  /** What the host of a whole program has set up for its launches. */
  public interface Loader {
    /** The first regions of the program. */
    List<Region> regions();

    PtxModule moduleOf(Routine kernel);

    /** None for a variable that is to be made for these launches alone. */
    Optional<Long> addressOf(Routine kernel, Declaration variable, int gpu);
  }

  private record Alone(PtxModule module) implements Loader {
    @Override
    public List<Region> regions() {
      return List.of();
    }

    @Override
    public PtxModule moduleOf(Routine kernel) {
      return module;
    }

    @Override
    public Optional<Long> addressOf(Routine kernel, Declaration variable, int gpu) {
      return Optional.empty();
    }
  }

  private final Loader loader;
  private final Machine machine;
  private final Grounds grounds;
  private final Memory memory;
  private final IdentityHashMap<Routine, Decoded> decoded = new IdentityHashMap<>();
  private final Map<List<Object>, ParameterUse> uses = new HashMap<>();
  private final List<Call> calls = new ArrayList<>();
  private final Set<Call> notCooperative = Collections.newSetFromMap(new IdentityHashMap<>());
  private final SortedMap<Integer, Launch> ofHost = new TreeMap<>();
  private final FinalCheck finalCheck = new FinalCheck();
  private final Set<String> gaps = new LinkedHashSet<>();
  private long blocksInAll;
  private int setupCalls;
  private Site setupSite = Site.of("", 0, "");

  public ProgramBuilder(PtxModule module, Machine machine) {
    this(module, machine, Grounds.usual());
  }

  public ProgramBuilder(PtxModule module, Machine machine, Grounds grounds) {
    this(new Alone(module), module, machine, grounds);
  }

  public ProgramBuilder(Loader loader, Machine machine, Grounds grounds) {
    this(loader, new PtxModule("", Map.of(), Map.of()), machine, grounds);
  }

  private ProgramBuilder(Loader loader, PtxModule module, Machine machine, Grounds grounds) {
    this.grounds = grounds;
    this.loader = loader;
    this.machine = machine;
    memory = new Memory(module, machine.gpus(), loader.regions());
  }

  public Memory memory() {
    return memory;
  }

  /** The bytes of a kernel's parameter at a position, filled with some values. */
  public byte[] argument(Routine kernel, int position, List<Datum> values) {
    return argument(kernel, position, values, false);
  }

  /** The same, where the values may stop short of what the kernel reads. */
  public byte[] argument(Routine kernel, int position, List<Datum> values, boolean restIsZero) {
    return Fields.ofParameter(
        kernel.parameters().get(position), use(kernel, position), values, restIsZero);
  }

  /** Whether a kernel may read some bytes of its parameter at a position. */
  public boolean mayRead(Routine kernel, int position, int start, int end) {
    return use(kernel, position).mayRead(start, end);
  }

  private ParameterUse use(Routine kernel, int position) {
    return uses.computeIfAbsent(
        List.of(kernel.name(), position),
        unused -> new ParameterUse(kernel, kernel.parameters().get(position)));
  }

  /** Makes the launches so far end, on every GPU, before any later one starts. */
  public void endSetup(Site site) {
    setupCalls = calls.size();
    setupSite = site;
  }

  /**
   * Adds a launch, after the earlier ones of its GPU and stream.
   *
   * @return its position, for {@link Call#after}
   * @throws BadInputException if it cannot be launched; the message has no place
   */
  public int launch(Call call) {
    call.validate();
    blocksInAll += call.blocks().size();
    if (blocksInAll > Program.MAX_BLOCKS) {
      throw new BadInputException(
          "the launches have more than the limit of 1,048,576 blocks in all; use fewer blocks, GPUs or repeats");
    } else if (call.clusterShape().size() > machine.slots()) {
      throw new BadInputException(
          "a cluster of %s blocks cannot start on a GPU that holds %s; raise `sms`"
              .formatted(call.clusterShape().size(), machine.slots()));
    }
    calls.add(call);
    return calls.size() + ofHost.size() - 1;
  }

  /** As for a whole program, in which only a cooperative launch has a grid barrier. */
  public void launch(Call call, boolean cooperative) {
    launch(call);
    if (!cooperative) {
      notCooperative.add(call);
    }
  }

  /** Adds work of the host's. */
  public void launch(Launch launch) {
    ofHost.put(calls.size() + ofHost.size(), launch);
  }

  public boolean usesGridBarrier(Routine kernel) {
    return decoded(kernel).specials().keySet().stream()
        .anyMatch(name -> name.startsWith("%envreg"));
  }

  public long staticSharedBytes(Routine kernel) {
    return decoded(kernel).variables().keySet().stream()
        .filter(Declaration::takesSharedMemory)
        .mapToLong(Declaration::bytes)
        .sum();
  }

  /** Hears that a launch has one thread only because nobody gave it a size. */
  public void hasNoSize(Call call) {
    if (decoded(call).specials().keySet().stream()
        .anyMatch(name -> name.matches("%(tid|ctaid|clusterid)\\.."))) {
      gaps.add(
          "`%s` reads threadIdx or blockIdx, and its launch has no size; give `blocks` and `threads`, or `threads: 1` if one thread is meant"
              .formatted(SourceName.of(call.kernel().name()).simple()));
    }
  }

  /** Asks that a GPU's copy of a buffer start with some values once every launch has ended. */
  public void expect(Memory.Buffer buffer, int gpu, List<Long> values, Site site) {
    finalCheck.add(buffer, gpu, values, site);
  }

  /**
   * Decodes the kernels, and lays out memory.
   *
   * @throws BadInputException at the first instruction that is wrong or not supported
   */
  public Program build(String name, SourceText sources) {
    List<SortedMap<Integer, Long>> inputs = calls.stream().map(this::globalInputs).toList();
    Optional<Code> check = finalCheck.code(memory);
    memory.close();
    List<Launch> launches = new ArrayList<>();
    Map<List<Object>, Blocks> alike = new HashMap<>();
    for (int i = 0; i < calls.size(); i++) {
      Cancellation.check();
      Call call = calls.get(i);
      SortedMap<Integer, Long> common = inputs.get(i);
      Decoded kernel = decoded(call);
      gaps.addAll(kernel.gaps());
      common.put(requireNonNull(kernel.inputs().get(Input.SHARED_BASE)), memory.sharedBase());
      int fitting = Occupancy.of(call.threads().size(), sharedBytes(call));
      // The blocks of an SM share its tensor memory, and one may ask for all of it.
      int occupancy =
          kernel.variables().keySet().stream()
                  .anyMatch(variable -> variable.name().equals(TensorMemory.NAME))
              ? 1
              : fitting;
      long onSm = machine.blocksPerSm() == Machine.BY_OCCUPANCY ? fitting : machine.blocksPerSm();
      common.put(
          requireNonNull(kernel.inputs().get(Input.SMS)),
          machine.sms() > 0 ? machine.sms() : call.blocks().size());
      common.put(
          requireNonNull(kernel.inputs().get(Input.BLOCKS_ON_SM)),
          Math.min(Math.min(2, call.blocks().size()), onSm));
      kernel
          .variables()
          .forEach(
              (variable, register) ->
                  common.computeIfAbsent(
                      register,
                      unused -> memory.sharedAddressOf(variable, call, kernel.dynamicOffset())));
      if (kernel.specials().containsKey("%gridid")) {
        common.put(kernel.specials().get("%gridid"), i + 1L);
      }
      // Repeats that pass the same arguments share their code.
      Blocks blocks =
          alike.computeIfAbsent(
              List.of(
                  kernel.kernel(),
                  call.blocks(),
                  call.threads(),
                  call.cluster(),
                  call.sharedBytes(),
                  List.copyOf(common.values())),
              unused -> new Blocks(call, kernel, common, memory.regions(), sources));
      launches.add(
          new Launch(
              SourceName.of(call.kernel().name()).simple(),
              call.gpu(),
              call.stream(),
              call.round(),
              false,
              blocks,
              occupancy,
              call.after(),
              call.dependent(),
              call.line()));
    }
    ofHost.forEach(launches::add);
    List<Launch> all =
        Occupancy.shared(HostSteps.withSetup(launches, setupCalls, setupSite), machine.sms());
    check.ifPresent(code -> all.add(HostSteps.afterAll(all, Launch.FINAL_CHECK, code)));
    return new Program(name, machine, memory.regions(), all, null, List.copyOf(gaps), grounds);
  }

  /**
   * A block's shared memory, static and dynamic.
   *
   * @throws BadInputException if CUDA would refuse so much
   */
  private long sharedBytes(Call call) {
    long bytes = call.sharedBytes() + staticSharedBytes(call.kernel());
    if (bytes > Occupancy.MOST_SHARED_BYTES) {
      throw call.kernel()
          .spot()
          .mistake(
              "a block of `%s` needs %,d bytes of shared memory, with `sharedBytes`; CUDA launches none that needs more than 227 KiB"
                  .formatted(SourceName.of(call.kernel().name()).simple(), bytes));
    }
    return bytes;
  }

  private Decoded decoded(Call call) {
    return decoded(call.kernel());
  }

  private Decoded decoded(Routine kernel) {
    return decoded.computeIfAbsent(
        kernel, unused -> Decoder.decode(loader.moduleOf(kernel), kernel, machine.gpus(), grounds));
  }

  /** Launches that may overlap have one each. */
  private String gridBarrierOf(Call call) {
    return "grid.sync"
        + (call.stream() == 0 ? "" : " of stream " + call.stream())
        + (call.dependent() ? " in launch " + (calls.indexOf(call) + 1) : "");
  }

  private SortedMap<Integer, Long> globalInputs(Call call) {
    Cancellation.check();
    Decoded kernel = decoded(call);
    SortedMap<Integer, Long> inputs = new TreeMap<>();
    for (int i = 0; i < kernel.parameters().size(); i++) {
      PrivateMemory.Slab slab = kernel.parameters().get(i);
      for (int slot = 0; slot < slab.slots(); slot++) {
        inputs.put(
            slab.firstRegister() + slot,
            Fields.get(call.arguments().get(i), slot * PrivateMemory.SLOT, PrivateMemory.SLOT));
      }
    }
    kernel
        .variables()
        .forEach(
            (variable, register) -> {
              if (!variable.space().equals("shared")) {
                inputs.put(
                    register,
                    loader
                        .addressOf(call.kernel(), variable, call.gpu())
                        .orElseGet(() -> memory.addressOf(variable, call.gpu())));
              }
            });
    // A cooperative launch gets the address of its grid's barrier in these two.
    kernel
        .specials()
        .forEach(
            (name, register) -> {
              if (name.startsWith("%envreg")) {
                long address =
                    notCooperative.contains(call)
                        ? 0
                        : memory.hidden(gridBarrierOf(call), 2).address(call.gpu());
                inputs.put(
                    register,
                    name.endsWith("1") ? address >>> Integer.SIZE : address & 0xFFFF_FFFFL);
              }
            });
    return inputs;
  }
}
