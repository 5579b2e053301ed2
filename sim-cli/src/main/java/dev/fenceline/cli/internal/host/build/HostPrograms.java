package dev.fenceline.cli.internal.host.build;

import dev.fenceline.cli.internal.cuda.Toolkit;
import dev.fenceline.cli.internal.host.process.NativeProgram;
import dev.fenceline.cli.internal.host.work.HostProgram;
import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.cli.internal.scenario.Size;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Occupancy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Builds the whole program that a scenario names. */
public final class HostPrograms {
  private static final int USUAL_GPUS = 2;
  private static final int OLDEST_TOOLKIT = 12_000;

  /** Without any of these words in its sources, a program surely has no {@code main}. */
  private static final Pattern MAY_HAVE_MAIN = Pattern.compile("(?i)main|#\\s*include\\s*\"");

  private HostPrograms() {}

  /**
   * Hands the program to a checker, with the machine that it is to see. Nothing of it is left
   * afterwards.
   */
  public static <T> T run(
      Scenario scenario,
      Source.Host source,
      InputClock clock,
      BiFunction<HostProgram, Machine, T> checker) {
    Machine machine = machine(scenario, source);
    List<String> macros = macros(scenario, source);
    requireRunnable(source);
    Toolkit toolkit = new Toolkit(System.getenv(), clock);
    String file = source.given().text();
    Path nvcc = toolkit.nvcc().orElseThrow(() -> new UnavailableException(Toolkit.missing(file)));
    try {
      return Toolkit.inScratch(
          scratch -> {
            try (NativeProgram program =
                clock.compiling(
                    Toolkit.PHASE, () -> build(source, macros, toolkit, nvcc, scratch, clock))) {
              return checker.apply(program, machine);
            }
          });
    } catch (IOException e) {
      throw cannotBuild(source, e);
    }
  }

  /** The program's sources as the preprocessor gives them, one after another. */
  public static String preprocessed(Scenario scenario, Source.Host source, InputClock clock) {
    Toolkit toolkit = new Toolkit(System.getenv(), clock);
    Optional<Path> nvcc = toolkit.nvcc().filter(unused -> !source.isBuilt());
    try {
      return nvcc.isEmpty()
          ? ""
          : Toolkit.inScratch(
              scratch ->
                  new ProgramCompiler(
                          source,
                          macros(scenario, source),
                          new BuildFolders(toolkit, nvcc.get(), scratch))
                      .preprocessed());
    } catch (IOException e) {
      throw cannotBuild(source, e);
    }
  }

  private static NativeProgram build(
      Source.Host source,
      List<String> macros,
      Toolkit toolkit,
      Path nvcc,
      Path scratch,
      InputClock clock) {
    try {
      BuildFolders folders = new BuildFolders(toolkit, nvcc, scratch);
      if (folders.version() < OLDEST_TOOLKIT) {
        throw unavailable(source, "CUDA 12 or later, and " + nvcc + " is not");
      }
      Path standIn = StandIn.build(folders);
      Path binary =
          source.isBuilt()
              ? source.files().get(0).toAbsolutePath()
              : new ProgramCompiler(source, macros, folders).build(standIn);
      List<String> command = new ArrayList<>();
      Stream.of(StandIn.SUPERVISOR, StandIn.RUNTIME, StandIn.DRIVER)
          .forEach(name -> command.add(standIn.resolve(name).toString()));
      command.add(binary.toString());
      // Some programs look for their data beside themselves.
      Path first = source.files().get(0).toAbsolutePath();
      command.add(
          (source.isBuilt() ? first : first.resolveSibling(FileNames.stem(first))).toString());
      command.addAll(source.arguments());
      return new NativeProgram(command, source, folders.version(), clock);
    } catch (IOException e) {
      throw cannotBuild(source, e);
    }
  }

  private static void requireRunnable(Source.Host source) {
    if (source.flags().stream().noneMatch(flag -> flag.matches("-[Ili].*"))
        && source.compileCommands().isEmpty()
        && source.files().stream()
            .allMatch(
                file ->
                    FileNames.extension(file).equals("cu")
                        && !MAY_HAVE_MAIN.matcher(TextFiles.readSource(file)).find())) {
      throw ProgramCompiler.noMain(source);
    }
    String system = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
    if (!system.equals("Linux on amd64")) {
      throw unavailable(source, "Linux on x86-64, and this is " + system);
    }
  }

  private static UnavailableException unavailable(Source.Host source, String needed) {
    return new UnavailableException(
        "%s: a whole program needs %s; check its kernels through a scenario, which `fenceline new FILE.cu` writes"
            .formatted(source.given().text(), needed));
  }

  private static UnavailableException cannotBuild(Source.Host source, IOException cause) {
    return new UnavailableException(
        "%s: cannot build it: %s".formatted(source.given().text(), FileNames.reason(cause)));
  }

  /** A program sizes its grids from what an SM holds, so {@code sms} leaves occupancy on. */
  private static Machine machine(Scenario scenario, Source.Host source) {
    Map<String, Integer> shape = new HashMap<>();
    for (Setting setting : scenario.settings()) {
      Size size = setting.size().orElse(null);
      if (size == Size.BLOCKS || size == Size.THREADS || size == Size.REPEAT) {
        throw setting
            .key()
            .mistake(
                "a whole program makes its own launches; pass it an argument or a macro, or set `sms`");
      } else if (size != null) {
        shape.put(size.key(), size.read(setting.value()));
      }
    }
    scenario.machine().ifPresent(target -> target.complete(shape));
    int nodes = shape.getOrDefault(Size.NODES.key(), 1);
    int gpus = shape.getOrDefault(Size.GPUS.key(), Math.max(nodes, USUAL_GPUS));
    if (gpus % nodes != 0) {
      throw source
          .given()
          .mistake(
              "`gpus` (%s) is the total, so it must be a multiple of `nodes` (%s)"
                  .formatted(gpus, nodes));
    }
    return new Machine(
        nodes,
        gpus,
        shape.getOrDefault(Size.SMS.key(), Occupancy.SMS),
        shape.getOrDefault(Size.BLOCKS_PER_SM.key(), Machine.BY_OCCUPANCY));
  }

  private static List<String> macros(Scenario scenario, Source.Host source) {
    List<String> macros = new ArrayList<>();
    for (Setting param : scenario.settings()) {
      Given key = param.key();
      if (param.size().isPresent()) {
        continue;
      } else if (source.isBuilt()) {
        throw key.mistake(
            "`%s` would be a macro, which cannot change a built program".formatted(key.text()));
      } else if (!key.text().matches("[A-Za-z_]\\w*")) {
        throw key.mistake(
            "`%s` cannot name a macro; use letters, digits and `_`".formatted(key.text()));
      }
      macros.add("-D" + key.text() + "=" + param.value().text());
    }
    return macros;
  }
}
