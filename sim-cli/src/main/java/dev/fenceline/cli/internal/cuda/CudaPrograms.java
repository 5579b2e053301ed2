package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.cli.internal.scenario.Size;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Resizer;
import dev.fenceline.ptx.internal.launch.ProgramBuilder;
import dev.fenceline.ptx.internal.module.DebugTypes;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Builds the program of a scenario whose source is CUDA or PTX, at its own sizes or at others. */
public final class CudaPrograms implements Resizer {
  static final String PARSING = "parsing the PTX";

  private final Scenario scenario;
  private final Source.Cuda source;
  private final InputClock clock;
  private final Function<Bindings, PtxModule> modules;
  private final BiFunction<Bindings, String, DebugTypes> probes;
  private final SourceText sources;
  private final Map<String, Integer> inForce = new LinkedHashMap<>();

  /** nvcc is found and run in the given environment. */
  public CudaPrograms(
      Scenario scenario, Source.Cuda source, Map<String, String> environment, InputClock clock) {
    this.scenario = scenario;
    this.source = source;
    this.clock = clock;
    sources = new SourceFiles(source.path());
    // A mistake in the sizes is told before any file is read.
    Sizes.of(scenario, source.plan(), Map.of());
    clock.phase("reading the source");
    String text = TextFiles.readSource(source.path());
    scenario.settings().stream()
        .filter(setting -> setting.size().isEmpty() && !source.plan().settings().contains(setting))
        .forEach(param -> requireEffect(param, source, text));
    if (source.isPtx()) {
      clock.phase(PARSING);
      PtxModule module = PtxModule.read(source.path().toString(), text);
      modules = bindings -> module;
      probes =
          (bindings, probe) -> {
            throw new IllegalStateException("PTX has no fields");
          };
    } else {
      Modules<PtxModule> compiled =
          new Modules<>(environment, source, clock, ptx -> PtxModule.read(ptx.file(), ptx.text()));
      Modules<DebugTypes> probed =
          new Modules<>(environment, source, clock, ptx -> new DebugTypes(ptx.text()));
      modules = bindings -> compiled.of(Unit.of(source.path(), source.plan(), bindings));
      probes =
          (bindings, probe) ->
              probed.of(Unit.of(source.path(), source.plan(), bindings).probing(probe));
    }
  }

  /** The source as nvcc's preprocessor gives it, at the scenario's own sizes. */
  public static String preprocessed(
      Scenario scenario, Source.Cuda source, Map<String, String> environment, InputClock clock) {
    Bindings bindings = Sizes.of(scenario, source.plan(), Map.of()).bindings();
    return new Nvcc(environment, source, clock)
        .preprocess(Unit.of(source.path(), source.plan(), bindings).text());
  }

  /** The program at the scenario's own sizes. */
  public synchronized Program build() {
    Sizes sizes = Sizes.of(scenario, source.plan(), Map.of());
    PtxModule module = modules.apply(sizes.bindings());
    Launches.kernels(module, source.plan().everyLaunch(), sizes.bindings());
    Layouts layouts = layouts(module, sizes);
    clock.phase("analysing the kernel and laying out its launches");
    inForce.putAll(sizes.inForce());
    Map<String, Integer> widest = new LinkedHashMap<>();
    Program program = build(module, layouts, sizes, widest);
    widest.forEach(inForce::putIfAbsent);
    return program;
  }

  private Layouts layouts(PtxModule module, Sizes sizes) {
    Bindings bindings = sizes.bindings();
    return new Layouts(source.plan(), module, bindings, probe -> probes.apply(bindings, probe));
  }

  private Program build(
      PtxModule module, Layouts layouts, Sizes sizes, Map<String, Integer> widest) {
    return Grounds.read(grounds -> build(module, layouts, sizes, widest, grounds));
  }

  private synchronized Program build(
      PtxModule module,
      Layouts layouts,
      Sizes sizes,
      Map<String, Integer> widest,
      Grounds grounds) {
    ProgramBuilder builder = new ProgramBuilder(module, sizes.machine(), grounds);
    Data data = Contents.declare(source.plan(), module, layouts, sizes, builder, sources, grounds);
    new Launches(module, layouts, sizes, data, builder, widest).addAll(source.plan(), sources);
    return builder.build(FileNames.stem(source.path()), sources);
  }

  /** Where only the launches give {@code blocks} or {@code threads}, the most that any has. */
  @Override
  public synchronized Map<String, Integer> sizes() {
    if (inForce.isEmpty()) {
      build();
    }
    return new LinkedHashMap<>(inForce);
  }

  @Override
  public synchronized Optional<Program> at(Map<String, Integer> wanted) {
    try {
      Map<String, Integer> now = sizes();
      Map<String, Integer> all = new LinkedHashMap<>(now);
      all.putAll(wanted);
      // Giving `sms` turns occupancy off, so it is given only to change it.
      all.remove(Size.SMS.key(), now.get(Size.SMS.key()));
      Sizes sizes = Sizes.of(scenario, source.plan(), all).changedFrom(now, all);
      PtxModule module = modules.apply(sizes.bindings());
      return Optional.of(build(module, layouts(module, sizes), sizes, new LinkedHashMap<>()));
    } catch (BadInputException | UnavailableException | StoppedException refused) {
      return Optional.empty();
    }
  }

  /** A {@code --set} that changes nothing would give the verdict of another program. */
  private static void requireEffect(Setting param, Source.Cuda source, String text) {
    Given key = param.key();
    if (source.isPtx()) {
      if (source.plan().values().noneMatch(value -> Expression.mentions(value, key.text()))) {
        throw key.mistake(
            "the scenario does not use `%s`, and a macro cannot change PTX; make the .cu file the `source`"
                .formatted(key.text()));
      }
    } else if (source.plan().settings().stream().noneMatch(param::hasKeyOf)
        && !Pattern.compile("\\b" + Pattern.quote(key.text()) + "\\b").matcher(text).find()) {
      key.oneOf(
          "param",
          source.plan().settings().stream()
              .filter(setting -> setting.size().isEmpty())
              .map(setting -> setting.key().text())
              .toList());
    }
  }
}
