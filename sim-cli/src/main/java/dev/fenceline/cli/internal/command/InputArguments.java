package dev.fenceline.cli.internal.command;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.input.HostArguments;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.input.Inputs;
import dev.fenceline.cli.internal.scenario.Source;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The inputs of a command, with the flags and the arguments of a whole program. */
final class InputArguments {
  @Spec(Spec.Target.MIXEE)
  @Nullable CommandSpec command;

  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description =
          "A scenario, a .litmus test, a folder of them, or a built-in kernel's name. Or the"
              + " sources of a CUDA program, then `-- ARGS`; or `-- BINARY ARGS`.")
  List<String> words = new ArrayList<>();

  @Option(names = "-D", paramLabel = "NAME=VALUE", description = "Define a macro in a program.")
  List<String> macros = new ArrayList<>();

  @Option(names = "-I", paramLabel = "DIR", description = "Look here for a program's headers.")
  List<String> include = new ArrayList<>();

  @Option(
      names = "-arch",
      paramLabel = "ARCH",
      description = "What a program is compiled for (default sm_90a).")
  @Nullable String arch;

  @Option(names = "-std", paramLabel = "DIALECT", description = "A program's C++, such as c++20.")
  @Nullable String dialect;

  @Option(
      names = "--nvcc-flag",
      paramLabel = "WORD",
      description = "One more word for nvcc, as in --nvcc-flag=-rdc=true.")
  List<String> others = new ArrayList<>();

  @Option(
      names = "--compile-commands",
      paramLabel = "FILE",
      description = "Take the flags of a program's sources from a compile_commands.json.")
  @Nullable Path compileCommands;

  List<Input> inputs() {
    return Inputs.named(
        paths(), rest(), new HostArguments(flags(), Optional.ofNullable(compileCommands)));
  }

  /** The words that name one of the inputs again, around some other options. */
  List<String> repeat(String file, List<String> options) {
    List<String> sources =
        paths().stream().filter(path -> Source.Host.isPart(Path.of(path))).toList();
    boolean isBinary = !rest().isEmpty() && rest().get(0).equals(file);
    boolean isProgram = isBinary || sources.contains(file);
    List<String> again = new ArrayList<>();
    if (isProgram) {
      again.addAll(sources);
      again.addAll(spelt("--nvcc-flag="));
      Optional.ofNullable(compileCommands)
          .ifPresent(path -> again.add("--compile-commands=" + path));
    } else {
      again.add(file.startsWith("-") ? "./" + file : file);
    }
    again.addAll(options);
    if (isProgram && !rest().isEmpty()) {
      again.add("--");
      again.addAll(rest());
    }
    return again;
  }

  private List<String> flags() {
    return spelt("");
  }

  private List<String> spelt(String beforeOthers) {
    List<String> flags = new ArrayList<>();
    macros.forEach(macro -> flags.add("-D" + macro));
    include.forEach(folder -> flags.add("-I" + folder));
    Optional.ofNullable(arch).ifPresent(name -> flags.add("-arch=" + name));
    Optional.ofNullable(dialect).ifPresent(name -> flags.add("-std=" + name));
    others.forEach(word -> flags.add(beforeOthers + word));
    return flags;
  }

  private List<String> paths() {
    return words.subList(0, words.size() - rest().size());
  }

  /** Picocli drops the {@code --} itself. */
  private List<String> rest() {
    List<String> all = requireNonNull(command).root().commandLine().getParseResult().originalArgs();
    return all.contains("--") ? all.subList(all.indexOf("--") + 1, all.size()) : List.of();
  }
}
