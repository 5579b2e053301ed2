package dev.fenceline.devices.internal.cuda;

import static java.util.Objects.requireNonNull;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import dev.fenceline.device.Backend;
import dev.fenceline.device.Counts;
import dev.fenceline.device.Workload;
import dev.fenceline.internal.device.ProgramWorkload;
import dev.fenceline.internal.device.UnsupportedFeatures;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.ptx.internal.writer.DeviceMemoryMap;
import dev.fenceline.ptx.internal.writer.HarnessPtx;
import dev.fenceline.ptx.internal.writer.UnprintableException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Prints a program as PTX, and has the NVIDIA driver compile and run it. */
public final class CudaBackend implements Backend {
  private static final int OLDEST = 70;
  private static final int FABRIC = 100;
  private static final long LARGEST_BUFFER = 1L << 30;

  private final Supplier<DriverApi> driver;
  private List<Gpu> gpus = List.of();

  public CudaBackend() {
    this(() -> Native.load(Platform.isWindows() ? "nvcuda" : "libcuda.so.1", DriverApi.class));
  }

  CudaBackend(Supplier<DriverApi> driver) {
    this.driver = driver;
  }

  @Override
  public String name() {
    return "cuda";
  }

  @Override
  public synchronized Optional<String> whyUnavailable() {
    try {
      gpus();
      return Optional.empty();
    } catch (LinkageError e) {
      return Optional.of(
          "the NVIDIA driver's library (libcuda) could not be loaded; install the driver, or use --backend host. No CUDA toolkit is needed");
    } catch (DriverException e) {
      return Optional.of(
          "the NVIDIA driver has no GPU to offer ("
              + e.getMessage()
              + "); see what nvidia-smi says, or use --backend host");
    }
  }

  private List<Gpu> gpus() {
    if (gpus.isEmpty()) {
      gpus =
          Gpu.all(driver.get()).stream()
              .filter(gpu -> gpu.architecture() >= OLDEST && gpu.launchesCooperatively())
              .toList();
    }
    if (gpus.isEmpty()) {
      throw new DriverException("none is sm_70 or later, with cooperative launches");
    }
    return gpus;
  }

  @Override
  public synchronized Optional<String> whyUnsupported(Workload workload) {
    Threads threads = ((ProgramWorkload) workload).program();
    List<Gpu> chosen = choose(threads.program());
    Gpu oldest = Collections.min(chosen, Comparator.comparingInt(Gpu::architecture));
    Optional<String> obstacle = UnsupportedFeatures.in(threads);
    if (obstacle.isPresent()) {
      return threads.usesFabric() && oldest.architecture() < FABRIC
          ? Optional.of(lacking(obstacle.get(), FABRIC, oldest))
          : obstacle;
    }
    if (threads.program().regions().stream().anyMatch(region -> region.bytes() > LARGEST_BUFFER)) {
      return Optional.of("a buffer of more than 1 GiB");
    }
    try {
      HarnessPtx ptx = HarnessPtx.of(threads, chosen.size() > 1);
      int needed = ptx.requirement().architecture();
      return Optional.of(lacking(ptx.requirement().reason(), needed, oldest))
          .filter(unused -> needed > oldest.architecture());
    } catch (UnprintableException e) {
      return Optional.of(requireNonNull(e.getMessage()));
    }
  }

  private static String lacking(String what, int architecture, Gpu gpu) {
    return what + ", which needs sm_" + architecture + " or later; the GPU is " + gpu.name();
  }

  /** A GPU for each rank if so many reach each other, and otherwise one for all. */
  private List<Gpu> choose(Program program) {
    int ranks = DeviceMemoryMap.ranks(program).size();
    for (int first = 0; ranks > 1 && first < gpus().size(); first++) {
      List<Gpu> peers = new ArrayList<>();
      for (Gpu gpu : gpus().subList(first, gpus().size())) {
        if (peers.stream().allMatch(peer -> peer.reaches(gpu) && gpu.reaches(peer))) {
          peers.add(gpu);
        }
        if (peers.size() == ranks) {
          return peers;
        }
      }
    }
    return gpus().subList(0, 1);
  }

  @Override
  public synchronized Counts run(Workload workload, long runs, BooleanSupplier stop) {
    Threads threads = ((ProgramWorkload) workload).program();
    Program program = threads.program();
    List<Gpu> chosen = choose(program);
    List<String> caveats = new ArrayList<>();
    int ranks = DeviceMemoryMap.ranks(program).size();
    if (ranks > chosen.size()) {
      caveats.add(
          "the "
              + ranks
              + " ranks shared one GPU, for want of as many with peer access and atomics, so scopes were not really tested: `gpu` covered them all");
    }
    if (program.regions().stream().anyMatch(Region::isAlias)) {
      caveats.add(
          "a buffer's second address was the same as its first, so alias fences were not tested");
    }
    if (program.launches().stream().anyMatch(Launch::host)) {
      caveats.add("host steps ran as blocks on the GPU");
    }
    try (Rig rig = new Rig(chosen, HarnessPtx.of(threads, chosen.size() > 1))) {
      rig.prepare(program.regions());
      if (stop.getAsBoolean()) {
        caveats.add(
            "the driver's compiling left no time for a run; it takes longer with every thread that has code of its own");
      }
      Rounds.run(rig, runs, stop);
      return new Counts(
          (chosen.size() > 1 ? chosen.size() + " x " : "") + chosen.get(0).name(),
          rig.outcomes(),
          caveats);
    }
  }
}
