package dev.fenceline.cli.internal.scenario;

import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.kernel.Type;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The CUDA keys of a scenario. Their numbers stay text, since they depend on sizes and params.
 *
 * @param folder the scenario's own
 * @param settings the sizes and params as the file gives them, before any {@code --set}
 */
public record CudaPlan(
    Path folder,
    List<Setting> settings,
    List<Path> include,
    String arch,
    List<Given> nvccFlags,
    List<Buffer> buffers,
    List<Global> globals,
    List<Launch> setup,
    List<Launch> launches) {
  public static final String TENSOR_MAP = "tensorMap";

  /** The types of a buffer that need no compiler. */
  public static final List<String> TYPES =
      Stream.concat(
              Stream.of(Type.values()).map(type -> type.name().toLowerCase(Locale.ROOT)),
              Stream.of("ptr", TENSOR_MAP))
          .toList();

  public List<Launch> everyLaunch() {
    return Stream.concat(setup.stream(), launches.stream()).toList();
  }

  /** Every piece of text that may hold arithmetic. */
  public Stream<Given> values() {
    Stream<Optional<Values>> lists =
        Stream.of(
                buffers.stream().flatMap(buffer -> Stream.of(buffer.initial(), buffer.expected())),
                globals.stream().map(global -> Optional.of(global.values())),
                everyLaunch().stream()
                    .flatMap(
                        launch ->
                            Stream.concat(
                                Stream.of(
                                    launch.blocks(),
                                    launch.threads(),
                                    launch.cluster(),
                                    launch.ranks()),
                                launch.arguments().stream().map(Optional::of))))
            .flatMap(Function.identity());
    return Stream.of(
            lists.flatMap(Optional::stream).flatMap(values -> values.items().stream()),
            settings.stream().map(Setting::value),
            buffers.stream().flatMap(buffer -> buffer.count().stream()),
            buffers.stream().flatMap(buffer -> buffer.struct().stream()),
            everyLaunch().stream()
                .flatMap(
                    launch ->
                        Stream.of(
                            Optional.of(launch.kernel()),
                            launch.sharedBytes(),
                            launch.stream(),
                            launch.dependent()))
                .flatMap(Optional::stream))
        .flatMap(Function.identity());
  }

  /** One value or several; {@code items} has them without their nesting. */
  public record Values(Initialiser whole, List<Given> items) {
    public Given place() {
      return whole.place();
    }

    public boolean isList() {
      return whole instanceof Initialiser.Items;
    }
  }

  /**
   * An entry of {@code buffers}.
   *
   * @param struct a type of the source, which then stands in place of {@code type}
   */
  public record Buffer(
      Given name,
      Type type,
      Optional<Given> struct,
      Optional<Given> count,
      Optional<Values> initial,
      Optional<Values> expected,
      boolean isTensorMap,
      Position position) {}

  /** An entry of {@code globals}. */
  public record Global(Given name, Values values) {}

  /** An entry of {@code launches}. */
  public record Launch(
      Given kernel,
      Optional<Values> blocks,
      Optional<Values> threads,
      Optional<Values> cluster,
      Optional<Given> sharedBytes,
      Optional<Given> stream,
      Optional<Given> dependent,
      Optional<Given> name,
      List<Given> after,
      Optional<Values> ranks,
      List<Values> arguments,
      Position position) {}
}
