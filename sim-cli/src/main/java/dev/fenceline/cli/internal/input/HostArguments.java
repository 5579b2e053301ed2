package dev.fenceline.cli.internal.input;

import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * How the command line asks for a whole program to be built.
 *
 * @param flags for nvcc, a word each
 */
public record HostArguments(List<String> flags, Optional<Path> compileCommands) {
  Input input(List<String> files, List<String> arguments) {
    String first = files.get(0);
    List<Path> paths = files.stream().map(Path::of).toList();
    Source.Host source =
        new Source.Host(
            Given.in(first, first),
            paths,
            arguments,
            Path.of("").toAbsolutePath(),
            flags,
            compileCommands);
    if (source.isBuilt()) {
      requireNone();
    }
    return new Input.Ready(first, paths, Scenario.of(source), false);
  }

  /** A flag that nothing heeds would give the verdict of another program. */
  void requireNone() {
    if (!flags.isEmpty() || compileCommands.isPresent()) {
      throw new BadInputException(
          (flags.isEmpty() ? "--compile-commands" : flags.get(0))
              + ": this is for the sources of a whole program, and no such file is named;"
              + " a scenario takes macros from `--set`, and flags from `nvccFlags`");
    }
  }
}
