package dev.fenceline.internal.report;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/** Says how large a kernel's program is. */
public final class Sizes {
  private Sizes() {}

  /** Such as "2 GPUs x 1 block x 2 threads, 2 launches". */
  public static String of(Program program, int threadsPerBlock) {
    int blocks =
        program.launches().stream().mapToInt(launch -> launch.blocks().size()).max().orElse(0);
    Machine machine = program.machine();
    String gpus =
        machine.nodes() > 1
            ? Words.count(machine.nodes(), "node")
                + " x "
                + Words.count(machine.gpusPerNode(), "GPU")
            : Words.count(machine.gpus(), "GPU");
    return gpus
        + " x "
        + Words.count(blocks, "block")
        + " x "
        + Words.count(threadsPerBlock, "thread")
        + ", "
        + Words.count(launches(program), "launch")
        + (launches(program) > rounds(program)
            ? " in " + Words.count(rounds(program), "repeat")
            : "")
        + program.crowdedLaunches().stream()
            .map(group -> program.slots(group.get(0)))
            .min(Integer::compare)
            .map(slots -> ", " + Words.count(slots, "block") + " resident at a time")
            .orElse("");
  }

  /** The same, where the first block of each kernel stands for the others. */
  public static String of(Program program) {
    return of(
        program, blockSizes(program).values().stream().mapToInt(size -> size).max().orElse(0));
  }

  /** The threads of all launches, where the first block of each kernel stands for the others. */
  public static long threads(Program program) {
    Map<String, Integer> sizes = blockSizes(program);
    return program.launches().stream()
        .mapToLong(launch -> (long) launch.blocks().size() * sizes.getOrDefault(launch.name(), 0))
        .sum();
  }

  private static Map<String, Integer> blockSizes(Program program) {
    Map<String, Integer> sizes = new LinkedHashMap<>();
    for (Launch launch : program.launches()) {
      if (!launch.blocks().isEmpty()) {
        sizes.computeIfAbsent(launch.name(), unused -> launch.blocks().get(0).threads().size());
      }
    }
    return sizes;
  }

  public static int rounds(Program program) {
    return program.launches().stream().mapToInt(Launch::round).max().orElse(1);
  }

  /** The most launches that one GPU runs. */
  private static int launches(Program program) {
    int[] perGpu = new int[program.launches().stream().mapToInt(Launch::gpu).max().orElse(0) + 1];
    program.launches().stream()
        .filter(launch -> !launch.isHarness())
        .forEach(launch -> perGpu[launch.gpu()]++);
    return Arrays.stream(perGpu).max().orElse(0);
  }
}
