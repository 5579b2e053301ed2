package dev.fenceline.internal.staging;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.BadSettingException;
import dev.fenceline.internal.Suggestions;
import dev.fenceline.internal.program.KernelDescription;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.internal.program.Program;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Shape;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ToIntFunction;

/** Turns a Java kernel into a program. */
public final class Stager {
  private Stager() {}

  /**
   * Defines the kernel and checks its settings and size. Bodies run only when a block is asked for,
   * so whoever reads the blocks may get a {@code BadInputException} too.
   */
  public static Program stage(Kernel kernel, Settings settings) {
    return define(kernel, settings, new Params(settings.params())).program();
  }

  /** Lists the params that the kernel reads when nothing is overridden. */
  public static KernelDescription describe(Kernel kernel) {
    Params params = new Params(Map.of());
    Definition definition = define(kernel, Settings.NONE, params);
    return new KernelDescription(
        definition.name(),
        UserCode.call(definition::name, kernel::description),
        definition.shape(),
        params.declared());
  }

  private static Definition define(Kernel kernel, Settings settings, Params params) {
    String name = UserCode.call(() -> "the kernel's name", kernel::name);
    Map<String, Integer> sizes = sizes(kernel, settings);
    Shape shape = shape(sizes, settings);
    Definition definition = new Definition(name, shape, machine(shape, sizes), params);
    UserCode.run(() -> "while defining " + name, () -> kernel.define(definition));
    definition.close();
    params.refuseUnread(name);
    return definition;
  }

  /**
   * The sizes in force, by their keys; {@code sms} and {@code blocksPerSm} only if they are set.
   */
  public static Map<String, Integer> sizes(Kernel kernel, Settings settings) {
    String name = UserCode.call(() -> "the kernel's name", kernel::name);
    Shape defaults = UserCode.call(() -> "the shape of " + name, kernel::shape);
    Map<String, Integer> sizes = new LinkedHashMap<>();
    sizes.put("gpus", defaults.gpus());
    sizes.put("nodes", defaults.nodes());
    sizes.put("blocks", defaults.blocks());
    sizes.put("threads", defaults.threads());
    sizes.put("repeat", defaults.repeat());
    settings
        .shape()
        .forEach(
            (key, size) -> {
              sizes.put(
                  Settings.shapeKey(key)
                      .orElseThrow(
                          () ->
                              new BadSettingException(
                                  key,
                                  "unknown key `"
                                      + key
                                      + "`"
                                      + Suggestions.didYouMean(key, Settings.SHAPE_KEYS))),
                  size);
            });
    return sizes;
  }

  private static Machine machine(Shape shape, Map<String, Integer> sizes) {
    Integer sms = sizes.get("sms");
    Integer blocksPerSm = sizes.get("blocksPerSm");
    return new Machine(
        shape.nodes(),
        shape.gpus(),
        sms == null ? Occupancy.SMS : inRange("sms", sms),
        blocksPerSm != null
            ? inRange("blocksPerSm", blocksPerSm)
            : sms == null ? Machine.BY_OCCUPANCY : 1);
  }

  private static Shape shape(Map<String, Integer> sizes, Settings settings) {
    ToIntFunction<String> size = key -> inRange(key, requireNonNull(sizes.get(key)));
    int gpus = size.applyAsInt("gpus");
    int nodes = size.applyAsInt("nodes");
    if (gpus % nodes != 0) {
      throw new BadSettingException(
          settings.shape().containsKey("nodes") ? "nodes" : "gpus",
          "`gpus` is the total, and "
              + gpus
              + " cannot be spread evenly over "
              + nodes
              + " nodes; make it a multiple of `nodes`");
    }
    return Shape.of(gpus, size.applyAsInt("blocks"), size.applyAsInt("threads"))
        .withNodes(nodes)
        .withRepeat(size.applyAsInt("repeat"));
  }

  private static int inRange(String key, int size) {
    String problem = "`" + key + "` is " + size;
    if (size < 1) {
      throw new BadSettingException(key, problem + "; it must be at least 1");
    }
    if (key.equals("threads") && size > DeclaredLaunch.MAX_BLOCK_THREADS) {
      throw new BadSettingException(
          key, problem + "; the limit is 1024 threads a block. Use more blocks.");
    }
    if (size > Program.MAX_BLOCKS) {
      throw new BadSettingException(key, problem + "; " + Definition.BLOCK_LIMIT);
    }
    return size;
  }
}
