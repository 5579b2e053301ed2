package dev.fenceline.cli.internal.input;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.cuda.CudaPrograms;
import dev.fenceline.cli.internal.host.build.HostPrograms;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.BadSettingException;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.JavaKernel;
import dev.fenceline.internal.verify.Resizer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.models.BuiltInKernels;
import dev.fenceline.ptx.internal.litmus.LitmusReader;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Builds the program that a scenario names. */
public final class Programs {
  private static final String DEFINING = "defining the kernel";

  private Programs() {}

  /** As {@link #run(Scenario, InputClock, BiFunction)}, at one size and with nobody watching. */
  public static <T> T run(Scenario scenario, Function<Program, T> engine) {
    return run(scenario, InputClock.unwatched(), (program, resizer) -> engine.apply(program));
  }

  /**
   * Hands the scenario's program to an engine, with the means to build it at other sizes. Kernels
   * are staged as the engine reads them, so a mistake may surface there too; it is thrown with its
   * place in the user's files.
   */
  public static <T> T run(
      Scenario scenario, InputClock clock, BiFunction<Program, Resizer, T> engine) {
    BiFunction<Program, Resizer, T> named =
        (program, resizer) ->
            engine.apply(
                rename(program, scenario), resizer.andThen(other -> rename(other, scenario)));
    if (scenario.source() instanceof Source.Litmus litmus) {
      clock.phase("parsing the litmus test");
      return named.apply(read(litmus, scenario.settings()), Resizer.NONE);
    }
    if (scenario.source() instanceof Source.Host host) {
      throw host.given().mistake("a whole program is for `check`, `simulate` and `advise`");
    }
    if (scenario.source() instanceof Source.Cuda cuda) {
      CudaPrograms programs = new CudaPrograms(scenario, cuda, System.getenv(), clock);
      return named.apply(programs.build(), programs);
    }
    Given origin = scenario.source().given();
    if (scenario.source() instanceof Source.Java java) {
      CompiledSource compiled =
          clock.compiling("compiling the Java source", () -> JavaSources.compile(java.path()));
      clock.phase(DEFINING);
      return stage(
          compiled.kernel(),
          scenario,
          named,
          message -> compiled.place(message).orElseGet(() -> origin.mistake(message)));
    }
    clock.phase(DEFINING);
    Kernel kernel = BuiltInKernels.named(origin.oneOf("kernel", builtInNames())).orElseThrow();
    return stage(kernel, scenario, named, origin::mistake);
  }

  /** What the C++ preprocessor makes of a scenario's source; nothing if it is not for that. */
  public static String preprocessed(Scenario scenario, InputClock clock) {
    if (scenario.source() instanceof Source.Host host) {
      return HostPrograms.preprocessed(scenario, host, clock);
    }
    return scenario.source() instanceof Source.Cuda cuda && !cuda.isPtx()
        ? CudaPrograms.preprocessed(scenario, cuda, System.getenv(), clock)
        : "";
  }

  static List<String> builtInNames() {
    return BuiltInKernels.all().stream().map(Kernel::name).toList();
  }

  private static Program read(Source.Litmus litmus, List<Setting> settings) {
    if (!settings.isEmpty()) {
      Given key = settings.get(0).key();
      throw key.mistake(
          "`%s` does not apply to %s: a litmus test fixes its own threads and has no params"
              .formatted(key.text(), litmus.path()));
    }
    return LitmusReader.read(litmus.path().toString(), TextFiles.read(litmus.path()));
  }

  private static <T> T stage(
      Kernel kernel,
      Scenario scenario,
      BiFunction<Program, Resizer, T> engine,
      Function<String, BadInputException> place) {
    try {
      JavaKernel staged = withSettings(kernel, scenario);
      return engine.apply(staged.program(), staged);
    } catch (BadSettingException e) {
      String message = requireNonNull(e.getMessage());
      throw scenario.settings().stream()
          .filter(setting -> setting.key().text().equalsIgnoreCase(e.key()))
          .map(setting -> setting.key().mistake(message))
          .findFirst()
          .orElseGet(() -> place.apply(message));
    } catch (BadInputException e) {
      throw place.apply(requireNonNull(e.getMessage()));
    }
  }

  private static JavaKernel withSettings(Kernel kernel, Scenario scenario) {
    Map<String, Integer> shape = new LinkedHashMap<>();
    Map<String, String> params = new LinkedHashMap<>();
    for (Setting setting : scenario.settings()) {
      setting
          .size()
          .ifPresentOrElse(
              size -> shape.put(size.key(), size.read(setting.value())),
              () -> params.put(setting.key().text(), setting.value().text()));
    }
    scenario.machine().ifPresent(machine -> machine.complete(shape));
    return JavaKernel.of(kernel, shape, params);
  }

  private static Program rename(Program program, Scenario scenario) {
    return scenario.name().map(program::withName).orElse(program);
  }
}
