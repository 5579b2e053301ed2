package dev.fenceline.testkit;

import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Shape;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The calls that made a trial, to be printed with its failure. */
record Replay(String calls) {
  static final Replay NONE = new Replay("Trial.of(kernel)");

  Replay call(String method, Object... arguments) {
    return new Replay(
        calls
            + "."
            + method
            + Stream.of(arguments)
                .map(Replay::literal)
                .collect(Collectors.joining(", ", "(", ")")));
  }

  Replay shape(Shape shape) {
    return new Replay(
        calls
            + ".shape(Shape.of("
            + shape.gpus()
            + ", "
            + shape.blocks()
            + ", "
            + shape.threads()
            + ")"
            + (shape.nodes() == 1 ? "" : ".withNodes(" + shape.nodes() + ")")
            + (shape.repeat() == 1 ? "" : ".withRepeat(" + shape.repeat() + ")")
            + ")");
  }

  String java(String assertion) {
    return calls + "." + assertion + ";";
  }

  /** The command line knows a port by its name, and any other kernel by a scenario file. */
  static String shell(String command, Kernel kernel, Settings settings, Options options) {
    boolean builtIn = kernel.getClass().getName().startsWith("dev.fenceline.models.");
    List<String> words =
        new ArrayList<>(List.of("fenceline", command, builtIn ? kernel.name() : "SCENARIO.yaml"));
    assignments(settings).forEach(assignment -> words.add("--set " + quoted(assignment)));
    options.assumptions().forEach(name -> words.add("--assume " + quoted(name)));
    if (options.strict()) {
      words.add("--strict");
    }
    if (options.bound() != Options.DEFAULT.bound()) {
      words.add("--bound " + options.bound());
    }
    return String.join(" ", words);
  }

  static List<String> assignments(Settings settings) {
    return Stream.concat(
            settings.shape().entrySet().stream(), settings.params().entrySet().stream())
        .map(entry -> entry.getKey() + "=" + entry.getValue())
        .toList();
  }

  private static String literal(Object value) {
    if (value instanceof Duration duration) {
      return "Duration.parse(\"" + duration + "\")";
    }
    return value instanceof String text
        ? '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"'
        : value.toString();
  }

  private static String quoted(String word) {
    return word.matches("[\\w=.:@+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
