package dev.fenceline.cli.internal.input;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.ScenarioReader;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Suggestions;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Turns PATH arguments into inputs. */
public final class Inputs {
  private static final String KINDS = ".yaml, .yml, .json or .litmus";

  private Inputs() {}

  /** Returns the inputs in the order given, each folder's in order of their paths. */
  public static List<Input> named(List<String> arguments) {
    return named(arguments, List.of(), new HostArguments(List.of(), Optional.empty()));
  }

  /**
   * As {@link #named(List)}, where all the sources together are one whole program.
   *
   * @param rest what follows {@code --}: that program's arguments, a binary with its own, or paths
   */
  public static List<Input> named(List<String> paths, List<String> rest, HostArguments host) {
    List<String> sources = paths.stream().filter(Inputs::isSource).toList();
    if (sources.isEmpty() && !rest.isEmpty()) {
      if (paths.isEmpty() && isBinary(rest.get(0))) {
        return List.of(host.input(rest.subList(0, 1), rest.subList(1, rest.size())));
      } else if (paths.isEmpty() && isMissingBinary(rest.get(0))) {
        return named(rest.get(0));
      }
      return named(Stream.concat(paths.stream(), rest.stream()).toList(), List.of(), host);
    }
    if (sources.isEmpty()) {
      host.requireNone();
    }
    List<Input> inputs = new ArrayList<>();
    for (int at = 0; at < paths.size(); at++) {
      if (!isSource(paths.get(at))) {
        inputs.addAll(named(paths.get(at)));
      } else if (at == paths.indexOf(sources.get(0))) {
        inputs.add(host.input(sources, rest));
      }
    }
    return inputs;
  }

  private static boolean isSource(String argument) {
    return isFile(argument, Source.Host::isPart);
  }

  private static boolean isBinary(String argument) {
    return isFile(
        argument, path -> !isInput(path) && !Source.Host.isPart(path) && Files.isExecutable(path));
  }

  /** Its arguments are then no paths to complain about. */
  private static boolean isMissingBinary(String argument) {
    return argument.matches(".*/[^./]+") && !new File(argument).exists();
  }

  private static boolean isFile(String argument, Predicate<Path> ofKind) {
    try {
      return Files.isRegularFile(Path.of(argument)) && ofKind.test(Path.of(argument));
    } catch (InvalidPathException toldLater) {
      return false;
    }
  }

  private static List<Input> named(String argument) {
    try {
      Path path = FileNames.path(argument);
      if (Files.isDirectory(path)) {
        return inFolder(path);
      }
      if (Given.in(argument, argument).among(Programs.builtInNames()).isPresent()) {
        Scenario scenario = Scenario.of(new Source.BuiltIn(Given.in(argument, argument)));
        return List.of(new Input.Ready(argument, List.of(), scenario, false));
      }
      if (!Files.exists(path)) {
        throw notFound(argument, path);
      }
      return List.of(read(argument, path, false));
    } catch (RuntimeException e) {
      return List.of(new Input.Unreadable(argument, List.of(), e));
    }
  }

  private static BadInputException notFound(String argument, Path path) {
    List<String> siblings = FileNames.siblings(path);
    String name = FileNames.name(path);
    String hint =
        siblings.stream()
            .filter(sibling -> sibling.startsWith(name + ".") && isInput(Path.of(sibling)))
            .findFirst()
            .map(sibling -> "; did you mean `" + sibling + "`?")
            .orElseGet(
                () ->
                    Suggestions.didYouMean(
                        name,
                        Stream.concat(siblings.stream(), Programs.builtInNames().stream())
                            .toList()));
    return new BadInputException(
        argument
            + ": no such file, folder or built-in kernel"
            + (hint.isEmpty() ? "; `fenceline list` names the kernels" : hint));
  }

  private static List<Input> inFolder(Path folder) {
    List<Input> inputs = new ArrayList<>();
    collect(folder, new HashSet<>(), inputs);
    if (inputs.isEmpty()) {
      throw new BadInputException(folder + ": this folder holds no " + KINDS + " file");
    }
    Set<Path> claimed = new HashSet<>();
    for (Input input : inputs) {
      input.paths().stream().skip(1).map(FileNames::canonical).forEach(claimed::add);
    }
    // A litmus test that a scenario names is run only through that scenario.
    inputs.removeIf(input -> claimed.contains(FileNames.canonical(input.paths().get(0))));
    inputs.sort(Comparator.comparing(Input::file));
    return inputs;
  }

  private static void collect(Path folder, Set<Path> visited, List<Input> inputs) {
    if (!visited.add(FileNames.canonical(folder))) {
      return;
    }
    List<Path> entries;
    try (Stream<Path> listed = Files.list(folder)) {
      entries = listed.filter(entry -> !FileNames.name(entry).startsWith(".")).sorted().toList();
    } catch (IOException e) {
      String message = folder + ": cannot read it: " + FileNames.reason(e);
      inputs.add(
          new Input.Unreadable(folder.toString(), List.of(folder), new BadInputException(message)));
      return;
    }
    for (Path entry : entries) {
      if (Files.isDirectory(entry)) {
        collect(entry, visited, inputs);
      } else if (isInput(entry)) {
        inputs.add(read(entry.toString(), entry, true));
      }
    }
  }

  private static boolean isInput(Path path) {
    return ScenarioReader.reads(path) || FileNames.extension(path).equals("litmus");
  }

  /** The input's paths are its own, then its source's. */
  private static Input read(String file, Path path, boolean fromFolder) {
    try {
      if (ScenarioReader.reads(path)) {
        Scenario scenario = ScenarioReader.read(path);
        Stream<Path> sources =
            scenario.source() instanceof Source.Host host
                ? host.files().stream()
                : scenario.source().file().stream();
        List<Path> paths = Stream.concat(Stream.of(path), sources).toList();
        return new Input.Ready(file, paths, scenario, fromFolder);
      }
      Scenario scenario = Scenario.of(bareSource(Given.in(file, file), path));
      return new Input.Ready(file, List.of(path), scenario, fromFolder);
    } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
      return new Input.Unreadable(file, List.of(path), e);
    }
  }

  private static Source bareSource(Given given, Path path) {
    if (Source.Cuda.reads(path)) {
      throw given.mistake(
          "kernels with no main() are checked through a scenario; `fenceline new %s` writes one"
              .formatted(path));
    }
    return switch (FileNames.extension(path)) {
      case "litmus" -> new Source.Litmus(given, path);
      case "java" ->
          throw given.mistake(
              "a Java kernel is checked through a scenario; write a .yaml file with `source: %s`"
                  .formatted(FileNames.name(path)));
      default ->
          throw given.mistake(
              "not a scenario or litmus test, whose names end in "
                  + KINDS
                  + (Files.isExecutable(path) ? "; put `--` before a built program" : ""));
    };
  }
}
