package dev.fenceline.cli.internal.scenario;

import dev.fenceline.cli.internal.document.JsonDocument;
import dev.fenceline.cli.internal.document.Node;
import dev.fenceline.cli.internal.document.YamlDocument;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.internal.Suggestions;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads a scenario file, refusing whatever it does not understand. */
public final class ScenarioReader {
  private static final int FORMAT = 1;

  static final List<String> COMMANDS = List.of("check", "simulate");
  static final List<String> KEYS =
      List.of(
          "format",
          "name",
          "description",
          "command",
          "kernel",
          "source",
          "program",
          "args",
          "compileCommands",
          "machine",
          "nodes",
          "gpus",
          "blocks",
          "threads",
          "repeat",
          "sms",
          "blocksPerSm",
          "params",
          "assume",
          "strict",
          "expect",
          "expectOnly",
          "$schema",
          "buffers",
          "setup",
          "launches",
          "include",
          "arch",
          "nvccFlags",
          "globals");

  private final Path file;
  private final Position start;
  private final Fields fields;

  private ScenarioReader(Path file, Node.Mapping root) {
    this.file = file;
    this.start = root.position();
    this.fields = new Fields(root);
  }

  public static boolean reads(Path file) {
    return List.of("yaml", "yml", "json").contains(FileNames.extension(file));
  }

  public static Scenario read(Path file) {
    return read(file, TextFiles.read(file));
  }

  /** As if the file held this text. */
  public static Scenario read(Path file, String text) {
    if (text.stripLeading().startsWith("```")) {
      throw Position.of(file.toString(), text, text.indexOf('`'))
          .mistake("this is a Markdown code fence; remove the ``` lines");
    }
    Node root =
        FileNames.extension(file).equals("json")
            ? JsonDocument.parse(file.toString(), text)
            : YamlDocument.parse(file.toString(), text);
    if (root instanceof Node.Mapping mapping) {
      return new ScenarioReader(file, mapping).scenario();
    }
    throw root.position()
        .mistake(
            root instanceof Node.Empty
                ? "the file is empty; `fenceline new NAME` writes a scenario to start from"
                : "a scenario must map keys to values, as in `kernel: xla.one-shot`, with a space after the colon");
  }

  private Scenario scenario() {
    // A newer format explains any unknown key, so it comes first.
    fields.value("format").ifPresent(ScenarioReader::requireKnownFormat);
    fields.keys().forEach(key -> key.oneOf("key", KEYS));
    Source source = source();
    if (!(source instanceof Source.Host)) {
      for (Given key : fields.keys()) {
        if (key.among(HostSourceReader.KEYS).isPresent()) {
          throw key.mistake("`%s` is for a whole `program`".formatted(key.text()));
        } else if (!(source instanceof Source.Cuda) && key.among(CudaPlanReader.KEYS).isPresent()) {
          throw key.mistake("`%s` is for CUDA and PTX sources".formatted(key.text()));
        }
      }
    }
    fields.valueOrBlank("description");
    return new Scenario(
        fields.valueOrBlank("name").map(Given::text),
        source,
        source instanceof Source.Cuda cuda ? cuda.plan().settings() : settings(false),
        Grants.read(fields.list("assume")),
        fields.value("strict").filter(ScenarioReader::isTrue).isPresent(),
        expectation(source instanceof Source.Litmus),
        fields
            .value("command")
            .filter(command -> command.oneOf("command", COMMANDS).equals("simulate"))
            .isPresent(),
        machine());
  }

  private Optional<Target> machine() {
    return fields.isMapping("machine")
        ? fields.key("machine").map(key -> Target.adjusted(key, fields.settings("machine")))
        : fields.value("machine").map(Target::named);
  }

  private static void requireKnownFormat(Given format) {
    if (format.count("format", Integer.MAX_VALUE) > FORMAT) {
      throw format.mistake(
          "format %s is newer than this Fenceline, which reads format %s; upgrade Fenceline"
              .formatted(format.text(), FORMAT));
    }
  }

  private Source source() {
    Optional<Given> program = fields.key("program");
    if (program.isPresent()) {
      return HostSourceReader.read(file, program.get(), fields);
    }
    Optional<Given> sourceFile = fields.value("source");
    Optional<Given> kernel = fields.value("kernel");
    if (kernel.isPresent() && sourceFile.isPresent()) {
      throw kernel
          .get()
          .mistake(
              "both `kernel` and `source` are given; keep one, and name a CUDA kernel under `launches`");
    }
    return sourceFile
        .map(this::sourceFile)
        .or(() -> kernel.map(Source.BuiltIn::new))
        .orElseThrow(
            () ->
                start.mistake(
                    "nothing to check; add `kernel: NAME` (see `fenceline list`) or `source: FILE`"));
  }

  private Source sourceFile(Given given) {
    Path path;
    try {
      // A scenario written on Windows must open elsewhere.
      path = file.resolveSibling(given.text().replace('\\', '/'));
    } catch (InvalidPathException e) {
      throw given.mistake("`source` is not a path: " + e.getReason());
    }
    if (!Source.Cuda.reads(path)
        && !List.of("java", "litmus").contains(FileNames.extension(path))) {
      throw given.mistake(
          "`source` must be a .java or .litmus file, CUDA (.cu, .cuh, .h, .hpp) or .ptx; for a built-in kernel, use `kernel`");
    }
    if (!Files.exists(path)) {
      String hint = Suggestions.didYouMean(FileNames.name(path), FileNames.siblings(path));
      throw given.mistake(
          "no such file `%s`%s"
              .formatted(path, hint.isEmpty() ? "; `source` is relative to the scenario" : hint));
    }
    return switch (FileNames.extension(path)) {
      case "java" -> new Source.Java(given, path);
      case "litmus" -> new Source.Litmus(given, path);
      default ->
          new Source.Cuda(
              given,
              path,
              CudaPlanReader.read(
                  file, start, fields, settings(true), FileNames.extension(path).equals("ptx")));
    };
  }

  /** Sizes that may be arithmetic are checked when the params are known. */
  private List<Setting> settings(boolean arithmetic) {
    List<Setting> settings = new ArrayList<>();
    for (Size size : Size.values()) {
      Optional<Given> value = fields.value(size.key());
      if (value.isPresent()) {
        if (!arithmetic) {
          size.read(value.get());
        }
        settings.add(new Setting(fields.key(size.key()).orElseThrow(), value.get()));
      }
    }
    for (Setting param : fields.settings("params")) {
      if (param.size().isPresent()) {
        throw param
            .key()
            .mistake("`%s` is not a param; move it to the top level".formatted(param.key().text()));
      }
      settings.add(param);
    }
    return List.copyOf(settings);
  }

  private Optional<Expectation> expectation(boolean litmus) {
    List<Given> items = fields.list("expect");
    Optional<Given> key = fields.key("expect");
    if (key.isPresent() && items.isEmpty()) {
      throw key.get().mistake("`expect` is empty; say what is expected, or remove the key");
    }
    Optional<Given> only = fields.value("expectOnly").filter(ScenarioReader::isTrue);
    if (only.isPresent() && (litmus || items.isEmpty())) {
      throw only.get()
          .mistake("`expectOnly` needs an `expect` that lists findings, such as `race`");
    }
    return key.map(present -> ExpectationReader.read(items, only.isPresent(), litmus));
  }

  private static boolean isTrue(Given flag) {
    if (flag.among(List.of("true", "yes", "on")).isPresent()) {
      return true;
    }
    if (flag.among(List.of("false", "no", "off")).isPresent()) {
      return false;
    }
    throw flag.mistake("expected `true` or `false`, not `%s`".formatted(flag.text()));
  }
}
