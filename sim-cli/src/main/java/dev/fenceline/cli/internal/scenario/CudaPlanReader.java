package dev.fenceline.cli.internal.scenario;

import dev.fenceline.cli.internal.document.Node;
import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.kernel.Type;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the keys that go with a CUDA or PTX source. */
final class CudaPlanReader {
  static final List<String> KEYS =
      List.of("buffers", "setup", "launches", "include", "arch", "nvccFlags", "globals");
  static final List<String> BUFFER_KEYS = List.of("type", "count", "init", "final");
  static final List<String> LAUNCH_KEYS =
      List.of(
          "kernel",
          "blocks",
          "threads",
          "args",
          "ranks",
          "stream",
          "sharedBytes",
          "cluster",
          "dependent",
          "name",
          "after");
  private static final String NO_FIELDS =
      "PTX does not keep a struct's fields; list the values in order, or make the .cu file the `source`";

  private CudaPlanReader() {}

  static CudaPlan read(
      Path file, Position start, Fields fields, List<Setting> settings, boolean isPtx) {
    List<CudaPlan.Launch> launches =
        fields.items("launches").stream().map(CudaPlanReader::launch).toList();
    if (launches.isEmpty()) {
      throw start.mistake(
          "nothing is launched; add `launches: [{kernel: NAME, blocks: 1, threads: 2, args: [...]}]`, or name a file that has a main() under `program`");
    }
    Path folder = file.toAbsolutePath().resolveSibling(".").normalize();
    CudaPlan plan =
        new CudaPlan(
            folder,
            settings,
            fields.list("include").stream().map(given -> folder(folder, given)).toList(),
            fields.value("arch").map(CudaPlanReader::arch).orElse("sm_90"),
            fields.list("nvccFlags"),
            fields.entries("buffers", "{data: {type: u32, count: 4}}").stream()
                .map(entry -> buffer(entry, isPtx))
                .toList(),
            fields.entries("globals", "{epoch: 1}").stream()
                .map(entry -> new CudaPlan.Global(Given.of(entry.key()), values(entry.value())))
                .toList(),
            fields.items("setup").stream().map(CudaPlanReader::launch).toList(),
            launches);
    if (isPtx) {
      Stream.concat(
              plan.globals().stream().map(CudaPlan.Global::values),
              plan.everyLaunch().stream().flatMap(launch -> launch.arguments().stream()))
          .forEach(values -> unnamed(values, NO_FIELDS));
    }
    return plan;
  }

  static Path folder(Path base, Given given) {
    try {
      Path folder = base.resolve(given.text().replace('\\', '/'));
      if (Files.isDirectory(folder)) {
        return folder;
      }
    } catch (InvalidPathException e) {
      throw given.mistake("`include` is not a path: " + e.getReason());
    }
    throw given.mistake(
        "no such folder `%s`; `include` is relative to the scenario".formatted(given.text()));
  }

  static String arch(Given given) {
    String arch = given.text().toLowerCase(Locale.ROOT);
    if (!arch.matches("(sm|compute)_([7-9]\\d|[1-9]\\d\\d)[af]?")) {
      throw given.mistake(
          "`arch` must be `sm_70` or later, as in `sm_90`, not `%s`".formatted(given.text()));
    }
    return arch;
  }

  private static CudaPlan.Buffer buffer(Node.Entry entry, boolean isPtx) {
    Given name = Given.of(entry.key());
    if (!name.text().matches("[\\p{L}_][\\p{L}\\w]*")) {
      throw name.mistake(
          "a buffer's name has only letters, digits and `_`, so that `NAME+BYTES` can be read");
    }
    Fields fields = mapping(entry.value(), "a buffer", BUFFER_KEYS, "{type: u32, count: 4}");
    Given type =
        fields
            .value("type")
            .orElseThrow(
                () -> name.mistake("`%s` needs a `type`, such as `u32`".formatted(name.text())));
    Optional<CudaPlan.Values> initial = fields.node("init").map(CudaPlanReader::values);
    if (type.among(List.of(CudaPlan.TENSOR_MAP)).isPresent()) {
      return new CudaPlan.Buffer(
          name,
          Type.U64,
          Optional.empty(),
          fields.value("count"),
          initial,
          values(fields, "final"),
          true,
          entry.key().position());
    }
    boolean isStruct = !isPtx && type.among(CudaPlan.TYPES).isEmpty();
    if (!isStruct) {
      initial.ifPresent(
          values ->
              unnamed(values, isPtx ? NO_FIELDS : "to give fields, name their struct in `type`"));
    } else if (!type.text().matches("[A-Za-z_:][\\w:<>,*()+\\-/% ]*")) {
      throw type.mistake(
          "`%s` is not a type's name, such as `u32` or `ns::Channel<2>`".formatted(type.text()));
    }
    String known = isStruct ? "u8" : type.oneOf("type", CudaPlan.TYPES);
    return new CudaPlan.Buffer(
        name,
        known.equals("ptr") ? Type.U64 : Type.valueOf(known.toUpperCase(Locale.ROOT)),
        isStruct ? Optional.of(type) : Optional.empty(),
        fields.value("count"),
        initial,
        values(fields, "final"),
        false,
        fields.node("final").orElse(entry.key()).position());
  }

  private static CudaPlan.Launch launch(Node node) {
    Fields fields = mapping(node, "a launch", LAUNCH_KEYS, "{kernel: NAME, blocks: 1, threads: 2}");
    return new CudaPlan.Launch(
        fields
            .value("kernel")
            .orElseThrow(() -> node.position().mistake("this launch needs a `kernel`")),
        values(fields, "blocks"),
        values(fields, "threads"),
        values(fields, "cluster"),
        fields.value("sharedBytes"),
        fields.value("stream"),
        fields.value("dependent"),
        fields.value("name"),
        fields.list("after"),
        values(fields, "ranks"),
        fields.items("args").stream().map(CudaPlanReader::values).toList(),
        node.position());
  }

  private static Fields mapping(Node node, String what, List<String> keys, String example) {
    if (!(node instanceof Node.Mapping mapping)) {
      throw node.position()
          .mistake("%s must map keys to values, as in `%s`".formatted(what, example));
    }
    Fields fields = new Fields(mapping);
    fields.keys().forEach(key -> key.oneOf("key", keys));
    return fields;
  }

  private static Optional<CudaPlan.Values> values(Fields fields, String key) {
    return fields
        .node(key)
        .map(node -> unnamed(values(node), "`%s` takes a value or a list".formatted(key)));
  }

  private static CudaPlan.Values values(Node node) {
    Initialiser whole = Initialiser.of(node);
    return new CudaPlan.Values(whole, whole.values().toList());
  }

  private static CudaPlan.Values unnamed(CudaPlan.Values values, String otherwise) {
    if (values.whole().namesFields()) {
      throw values.place().mistake(otherwise);
    }
    return values;
  }
}
