package dev.fenceline.internal.verify;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.KernelDescription;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.kernel.Kernel;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** A Java kernel with its settings. It can be staged at other sizes, with the same params. */
public record JavaKernel(Kernel kernel, Settings settings) implements Resizer {
  /** Takes the parts of {@link Settings}. */
  public static JavaKernel of(
      Kernel kernel, Map<String, Integer> shape, Map<String, String> params) {
    return new JavaKernel(kernel, new Settings(shape, params));
  }

  public static KernelDescription describe(Kernel kernel) {
    return Stager.describe(kernel);
  }

  public Program program() {
    return Stager.stage(kernel, settings);
  }

  @Override
  public Map<String, Integer> sizes() {
    Map<String, Integer> sizes = new LinkedHashMap<>(Stager.sizes(kernel, settings));
    sizes.putIfAbsent("sms", Occupancy.SMS);
    return sizes;
  }

  @Override
  public Optional<Program> at(Map<String, Integer> sizes) {
    Settings resized = settings;
    Map<String, Integer> now = sizes();
    for (Map.Entry<String, Integer> size : sizes.entrySet()) {
      // Giving `sms` turns occupancy off, so a size is given only to change it.
      if (!size.getValue().equals(now.get(size.getKey()))) {
        resized = resized.withShape(size.getKey(), size.getValue());
      }
    }
    try {
      Program program = Stager.stage(kernel, resized);
      program.launches().forEach(launch -> stageEnds(launch.blocks()));
      return Optional.of(program);
    } catch (BadInputException refused) {
      return Optional.empty();
    }
  }

  /** A body refuses a shape only as it is staged, and mostly at one end of the grid. */
  private static void stageEnds(List<Launch.Block> blocks) {
    IntStream.of(0, blocks.size() - 1).distinct().forEach(blocks::get);
  }
}
