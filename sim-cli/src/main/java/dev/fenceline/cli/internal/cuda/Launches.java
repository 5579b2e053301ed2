package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Initialiser;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.Suggestions;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.tile.TensorMap;
import dev.fenceline.ptx.internal.launch.Call;
import dev.fenceline.ptx.internal.launch.Datum;
import dev.fenceline.ptx.internal.launch.Extent;
import dev.fenceline.ptx.internal.launch.ProgramBuilder;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceName;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Turns a scenario's launches into calls, one for each GPU and repeat.
 *
 * @param widest takes the most {@code blocks} and {@code threads} of any call
 */
record Launches(
    PtxModule module,
    Layouts layouts,
    Sizes sizes,
    Data data,
    ProgramBuilder builder,
    Map<String, Integer> widest) {
  private static final int MOST_SHARED_BYTES = 227 << 10;

  private static final int MOST_NAMED = 20;

  /** The setup's round is 0. */
  void addAll(CudaPlan plan, SourceText sources) {
    LaunchNames names = new LaunchNames(plan, sizes.machine().gpus());
    if (!plan.setup().isEmpty()) {
      addRound(plan.setup(), kernels(module, plan.setup(), sizes.bindings()), 0, names);
      builder.endSetup(SourceFiles.site(plan.setup().get(0).position(), "", sources));
    }
    List<Routine> kernels = kernels(module, plan.launches(), sizes.bindings());
    for (int round = 1; round <= sizes.repeat(); round++) {
      addRound(plan.launches(), kernels, round, names);
    }
  }

  private void addRound(
      List<CudaPlan.Launch> launches, List<Routine> kernels, int round, LaunchNames names) {
    Bindings bindings = sizes.bindings().with("round", round);
    for (int i = 0; i < launches.size(); i++) {
      names.begin(launches.get(i));
      for (int gpu : ranks(launches.get(i), bindings)) {
        add(launches.get(i), kernels.get(i), round, bindings.with("rank", gpu), names);
      }
    }
  }

  /** The kernel of each launch, with its body parsed. */
  static List<Routine> kernels(
      PtxModule module, List<CudaPlan.Launch> launches, Bindings bindings) {
    List<Routine> kernels =
        launches.stream().map(launch -> kernel(module, launch, bindings)).toList();
    kernels.forEach(Routine::body);
    return kernels;
  }

  static Routine kernel(PtxModule module, CudaPlan.Launch launch, Bindings bindings) {
    Given name = launch.kernel();
    String spelling = Unit.spelling(name, bindings);
    List<Routine> found =
        Unit.instance(module, spelling)
            .map(List::of)
            .orElseGet(() -> module.kernelsNamed(spelling));
    if (found.size() == 1) {
      return found.get(0);
    } else if (found.size() > 1) {
      throw name.mistake(
          "`%s` names several kernels; give its template arguments or namespace, or use one of %s"
              .formatted(
                  spelling, found.stream().map(Routine::name).collect(Collectors.joining(", "))));
    }
    List<String> known =
        module.kernels().stream()
            .map(kernel -> SourceName.of(kernel.name()).toString())
            .distinct()
            .toList();
    String hint = Suggestions.didYouMean(spelling, known);
    throw name.mistake(
        "unknown kernel `%s`%s"
            .formatted(
                spelling,
                !hint.isEmpty()
                    ? hint
                    : "; the source has "
                        + (known.isEmpty()
                            ? "none"
                            : String.join(
                                    ", ", known.subList(0, Math.min(known.size(), MOST_NAMED)))
                                + (known.size() > MOST_NAMED ? " and more" : ""))
                        + ", and a template needs its arguments, as in `reduce<float, 2>`"));
  }

  private List<Integer> ranks(CudaPlan.Launch launch, Bindings bindings) {
    int gpus = sizes.machine().gpus();
    CudaPlan.Values given = launch.ranks().orElse(null);
    if (given == null) {
      return IntStream.range(0, gpus).boxed().toList();
    }
    List<Integer> ranks =
        given.items().stream()
            .map(rank -> (int) bindings.number(rank, "ranks", 0, gpus - 1))
            .sorted()
            .distinct()
            .toList();
    if (ranks.isEmpty() || ranks.size() < given.items().size()) {
      throw given.place().mistake("`ranks` must name one or more GPUs, each once");
    }
    return ranks;
  }

  private void add(
      CudaPlan.Launch launch, Routine kernel, int round, Bindings outer, LaunchNames names) {
    Extent blocks = extent(launch.blocks(), "blocks", outer);
    Extent threads = extent(launch.threads(), "threads", outer);
    Cancellation.check();
    widest.merge("blocks", (int) blocks.size(), Math::max);
    widest.merge("threads", (int) threads.size(), Math::max);
    Bindings bindings = outer.with("blocks", blocks.size()).with("threads", threads.size());
    Call call =
        new Call(
            kernel,
            bindings.rank(),
            launch.stream()
                .map(stream -> (int) bindings.number(stream, "stream", 0, Integer.MAX_VALUE))
                .orElse(0),
            Math.max(round, 1),
            blocks,
            threads,
            launch.cluster().map(cluster -> extent(launch.cluster(), "cluster", bindings)),
            launch
                .sharedBytes()
                .map(bytes -> (int) bindings.number(bytes, "sharedBytes", 0, MOST_SHARED_BYTES))
                .orElse(0),
            arguments(launch, kernel, bindings),
            names.after(launch, bindings),
            launch.dependent().map(given -> isDependent(given, bindings)).orElse(false),
            null);
    names.made(launch, bindings.rank(), Data.at(launch.kernel(), () -> builder.launch(call)));
    if (launch.blocks().isEmpty()
        && launch.threads().isEmpty()
        && !outer.numbers().containsKey("blocks")
        && !outer.numbers().containsKey("threads")) {
      builder.hasNoSize(call);
    }
  }

  private static boolean isDependent(Given given, Bindings bindings) {
    if (given.among(List.of("yes", "no", "on", "off")).isPresent()) {
      throw given.mistake("`dependent` is `true` or `false`, not `%s`".formatted(given.text()));
    }
    return bindings.number(given, "dependent", 0, 1) == 1;
  }

  /**
   * {@code --set} replaces a launch's own size, unless that is worked out from the scenario's, or
   * the launch is in the setup.
   */
  private Extent extent(Optional<CudaPlan.Values> given, String key, Bindings bindings) {
    CudaPlan.Values values = given.orElse(null);
    boolean isOwn =
        values != null && values.items().stream().noneMatch(part -> Expression.mentions(part, key));
    boolean inSetup = bindings.numbers().getOrDefault("round", 0L) == 0;
    if (values == null || (isOwn && !inSetup && sizes.overridden().contains(key))) {
      return Extent.of(List.of(bindings.numbers().getOrDefault(key, 1L)));
    } else if (values.items().isEmpty() || values.items().size() > 3) {
      throw values
          .place()
          .mistake("`%s` is a number, or a list of up to three, as in `[8, 4]`".formatted(key));
    }
    Extent extent =
        Extent.of(
            values.items().stream()
                .map(part -> bindings.number(part, key, 1, Program.MAX_BLOCKS))
                .toList());
    Integer limit = sizes.limits().get(key);
    return isOwn && limit != null && extent.size() > limit
        ? Extent.of(List.of((long) limit))
        : extent;
  }

  private List<byte[]> arguments(CudaPlan.Launch launch, Routine kernel, Bindings bindings) {
    List<Declaration> parameters = kernel.parameters();
    List<byte[]> arguments = new ArrayList<>();
    int given = 0;
    for (CudaPlan.Values argument : launch.arguments()) {
      Optional<byte[]> map = data.tensorMaps().named(argument.whole(), bindings);
      if (map.isPresent()
          && given < parameters.size()
          && parameters.get(given).bytes() == TensorMap.BYTES) {
        arguments.add(map.get());
        given++;
        continue;
      } else if (argument.whole().namesFields()) {
        int position = given++;
        if (position < parameters.size()) {
          arguments.add(struct(launch, kernel, position, argument.whole(), bindings));
        }
        continue;
      }
      List<Given> items = argument.items();
      String last = items.isEmpty() ? "" : items.get(items.size() - 1).text();
      boolean open = argument.isList() && last.equals(Initialiser.REST);
      // An array of peers usually has room for more GPUs than there are.
      boolean restIsZero = open || (!items.isEmpty() && Data.isEach(items.get(items.size() - 1)));
      List<Datum> values =
          items.stream()
              .limit(items.size() - (open ? 1L : 0L))
              .flatMap(item -> data.of(item, bindings).stream())
              .toList();
      // Where no struct takes them, the pointers of NAME@each are an argument each.
      boolean spreads =
          !argument.isList() && given < parameters.size() && parameters.get(given).count() == 1;
      for (List<Datum> one : spreads ? values.stream().map(List::of).toList() : List.of(values)) {
        int position = given++;
        if (position < parameters.size()) {
          Given place =
              new Given(
                  "",
                  message ->
                      argument
                          .place()
                          .mistake(
                              "argument %s of `%s`: %s"
                                  .formatted(position + 1, launch.kernel().text(), message)));
          arguments.add(Data.at(place, () -> builder.argument(kernel, position, one, restIsZero)));
        }
      }
    }
    if (given != parameters.size()) {
      throw launch
          .kernel()
          .mistake(
              "`%s` takes %s arguments, and `args` gives %s"
                  .formatted(launch.kernel().text(), parameters.size(), given));
    }
    return arguments;
  }

  /** A forgotten field would make it another launch, so one that may be read must be given. */
  private byte[] struct(
      CudaPlan.Launch launch, Routine kernel, int position, Initialiser value, Bindings bindings) {
    Structs struct = new Structs(data, layouts.of(launch, kernel, position), value, bindings);
    List<String> missing =
        struct.omitted().stream()
            .filter(field -> builder.mayRead(kernel, position, field.start(), field.end()))
            .map(field -> "`" + field.path() + "`")
            .toList();
    if (!missing.isEmpty()) {
      throw value
          .place()
          .mistake(
              "argument %s of `%s` leaves out %s, which the kernel may read; give each a value, or add `...: 0` if the rest is zero"
                  .formatted(position + 1, launch.kernel().text(), String.join(", ", missing)));
    }
    return struct.bytes();
  }
}
