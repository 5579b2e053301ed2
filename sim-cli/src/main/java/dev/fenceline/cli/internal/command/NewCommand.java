package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.OutputFiles;
import dev.fenceline.cli.internal.io.Resources;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.cli.internal.starter.KernelScenario;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.verify.Options;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.lang.model.SourceVersion;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline new}. */
@Command(
    name = "new",
    description = "Write a scenario for a CUDA or PTX file, or a starter Java kernel.")
final class NewCommand implements Subcommand {
  @Parameters(
      paramLabel = "NAME",
      description =
          "A file such as `kernel.cu`, which gives kernel.yaml; or `my-ring`, which gives my-ring.yaml and MyRing.java.")
  String name = "";

  @Option(names = "-D", paramLabel = "NAME=VALUE", description = "A macro that the file needs.")
  List<String> macros = new ArrayList<>();

  @Option(names = "-I", paramLabel = "DIR", description = "A folder of its headers.")
  List<Path> include = new ArrayList<>();

  @Option(names = "-arch", paramLabel = "ARCH", description = "What it is for (default sm_90a).")
  String arch = "sm_90a";

  @Override
  public ExitCode run(Console console) {
    Path given = FileNames.path(name);
    String extension = FileNames.extension(given);
    if (Source.Cuda.reads(given)) {
      return describeKernels(given, console);
    } else if (List.of("json", "litmus").contains(extension)) {
      throw new BadInputException(name + ": `new` writes YAML and Java; leave the extension out");
    }
    boolean yaml = extension.equals("yaml") || extension.equals("yml");
    String stem = yaml || extension.equals("java") ? FileNames.stem(given) : FileNames.name(given);
    String template = Resources.text(Commands.class, "starter.java.txt");
    String className = className(stem, template);
    Path scenario = yaml ? given : given.resolveSibling(stem + ".yaml");
    Path kernel = given.resolveSibling(className + ".java");
    for (Path file : List.of(scenario, kernel)) {
      if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
        throw new BadInputException(file + ": it already exists; choose another name");
      }
    }
    try {
      Files.createDirectories(scenario.toAbsolutePath().resolveSibling(".").normalize());
      OutputFiles.create(kernel, template.replace("$CLASS", className));
      try {
        OutputFiles.create(
            scenario,
            Resources.text(Commands.class, "starter.yaml.txt").replace("$CLASS", className));
      } catch (BadInputException e) {
        Files.delete(kernel);
        throw e;
      }
    } catch (IOException e) {
      throw new BadInputException(scenario + ": cannot write it: " + FileNames.reason(e));
    }
    console.out().print("Wrote " + scenario + " and " + kernel + ". To check them:\n");
    console.out().print("  fenceline check " + ShellWords.quote(scenario) + "\n");
    return ExitCode.OK;
  }

  private ExitCode describeKernels(Path file, Console console) {
    Path scenario = file.resolveSibling(FileNames.stem(file) + ".yaml");
    if (Files.exists(scenario, LinkOption.NOFOLLOW_LINKS)) {
      throw new BadInputException(scenario + ": it already exists; move it away first");
    }
    InputClock clock =
        new InputClock(
            Options.DEFAULT.timeout().multipliedBy(5),
            console.interrupted(),
            Parallelism.ALONE.progress());
    try {
      OutputFiles.create(scenario, KernelScenario.of(file, macros, include, arch, clock));
    } catch (StoppedException e) {
      console.err().println(file + ": nvcc was stopped, and nothing was written");
      return ExitCode.INCONCLUSIVE;
    }
    console.out().print("Wrote " + scenario + ". Give it your real sizes and arguments, then:\n");
    console.out().print("  fenceline check " + ShellWords.quote(scenario) + "\n");
    return ExitCode.OK;
  }

  /** The name in upper camel case, changed if Java or the starter's code has a use for it. */
  private String className(String stem, String template) {
    String joined =
        Pattern.compile("([\\p{L}\\p{Nd}])([\\p{L}\\p{Nd}]*)")
            .matcher(stem)
            .results()
            .map(word -> word.group(1).toUpperCase(Locale.ROOT) + word.group(2))
            .collect(Collectors.joining());
    if (joined.isEmpty()) {
      throw new BadInputException(name + ": a name needs a letter or a digit, as in `my-ring`");
    }
    String code = template.replaceAll("(?s)//[^\\n]*|/\\*.*?\\*/", "");
    boolean taken = Pattern.compile("\\b" + joined + "\\b").matcher(code).find();
    return taken || !SourceVersion.isName(joined) ? "My" + joined : joined;
  }
}
