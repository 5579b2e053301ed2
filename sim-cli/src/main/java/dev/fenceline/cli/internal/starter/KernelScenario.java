package dev.fenceline.cli.internal.starter;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.ptx.internal.launch.Extent;
import dev.fenceline.ptx.internal.module.SourceType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The text of a scenario that launches each kernel of a file once, with guessed arguments. */
public final class KernelScenario {
  private static final int THREADS = 32;
  private static final int ELEMENTS = 1024;
  private static final Set<String> TAKEN =
      Set.of(
          "rank", "gpus", "nodes", "repeat", "round", "blocks", "threads", "i", "j", "k", "inf",
          "nan", "null");
  private static final Pattern RANK = Pattern.compile("(?i)(my|local)?_?(rank|pe)");
  private static final Pattern RANKS =
      Pattern.compile("(?i)(n|num)?_?(gpus|ranks|pes)|world(_?size)?");
  private static final Pattern LENGTH =
      Pattern.compile("(?i)n|.*(count|size|len|length|elems|elements|items)");

  private final KernelSource source;
  private final Map<String, String> buffers = new LinkedHashMap<>();
  private boolean usesRanks;

  private KernelScenario(KernelSource source) {
    this.source = source;
  }

  /**
   * For a scenario beside the file.
   *
   * @param macros each as {@code NAME=VALUE} or {@code NAME}
   */
  public static String of(
      Path file, List<String> macros, List<Path> include, String arch, InputClock clock) {
    List<String> flags = new ArrayList<>(List.of("-arch=" + arch.replace("sm_", "compute_")));
    macros.forEach(macro -> flags.add("-D" + macro));
    include.forEach(folder -> flags.add("-I" + folder));
    KernelSource source = new KernelSource(file, flags, clock);
    if (source.kernels.isEmpty() && source.skipped.isEmpty()) {
      throw new BadInputException(file + ": it defines no kernel");
    }
    KernelScenario scenario = new KernelScenario(source);
    String launches = source.kernels.stream().map(scenario::launch).collect(Collectors.joining());
    StringBuilder text =
        new StringBuilder(
            "# The sizes and values are guesses: give those of your real launches.\n");
    text.append("source: ").append(quoted(FileNames.name(file))).append('\n');
    text.append("gpus: ").append(scenario.usesRanks ? 2 : 1).append('\n');
    if (!FileNames.extension(file).equals("ptx")) {
      text.append("arch: ").append(arch).append('\n');
      Path folder = FileNames.canonical(file.toAbsolutePath().resolveSibling("."));
      section(
          text,
          "include",
          include.stream()
              .map(one -> "- " + quoted("./" + folder.relativize(FileNames.canonical(one)))));
      section(
          text,
          "params",
          macros.stream()
              .map(macro -> (macro.contains("=") ? macro : macro + "=1").split("=", 2))
              .map(parts -> parts[0] + ": " + quoted(parts[1])));
    }
    section(
        text,
        "buffers",
        scenario.buffers.entrySet().stream()
            .map(buffer -> buffer.getKey() + ": " + buffer.getValue()));
    text.append("launches:\n").append(launches);
    source.skipped.forEach(
        name ->
            text.append(
                "  # Give this template its arguments and namespaces:\n  # - {kernel: \"%s\", args: []}\n"
                    .formatted(name)));
    return text.toString();
  }

  private static void section(StringBuilder text, String key, Stream<String> entries) {
    String lines = entries.map(entry -> "  " + entry + "\n").collect(Collectors.joining());
    text.append(lines.isEmpty() ? "" : key + ":\n" + lines);
  }

  private static String quoted(String value) {
    return value.matches("[\\w./][\\w./-]*") ? value : "'" + value.replace("'", "''") + "'";
  }

  private String launch(KernelSource.Kernel kernel) {
    Map<String, List<Long>> tuning = kernel.routine().tuning();
    long most = tuning.containsKey("maxntid") ? Extent.of(tuning.get("maxntid")).size() : THREADS;
    StringBuilder text = new StringBuilder("  - kernel: " + quoted(kernel.name()));
    text.append(kernel.note().isEmpty() ? "" : "  # " + kernel.note());
    text.append("\n    blocks: ")
        .append(Extent.of(tuning.getOrDefault("reqnctapercluster", List.of(1L))));
    text.append("\n    threads: ")
        .append(Extent.of(tuning.getOrDefault("reqntid", List.of(Math.min(most, THREADS)))));
    text.append(kernel.hasDynamicShared() ? "\n    sharedBytes: 16384" : "");
    text.append(kernel.parameters().isEmpty() ? "\n" : "\n    args:\n");
    for (SourceType.Field parameter : kernel.parameters()) {
      String name = parameter.name().isEmpty() ? "unnamed" : parameter.name();
      text.append("      - %-14s # %s\n".formatted(value(name, parameter.type()), name));
    }
    return text.toString();
  }

  private String value(String name, SourceType type) {
    if (type instanceof SourceType.Struct struct) {
      List<String> fields = new ArrayList<>();
      Set<List<Long>> places = new HashSet<>();
      for (SourceType.Field field : struct.fields()) {
        // Of a union's members, one is given.
        if (places.add(List.of(field.offset(), (long) field.shift()))
            && !(field.type() instanceof SourceType.Opaque)) {
          fields.add(field.name() + ": " + value(field.name(), field.type()));
        }
      }
      fields.addAll(
          fields.size() < Math.max(1, struct.fields().size()) ? List.of("...: 0") : List.of());
      return "{" + String.join(", ", fields) + "}";
    } else if (type instanceof SourceType.Array array) {
      return "[" + value(name, array.element()) + "]";
    } else if (type instanceof SourceType.Scalar scalar) {
      return scalar
          .target()
          .map(target -> pointer(name, target.get()))
          .orElseGet(() -> number(name, scalar));
    }
    return "[0, ...]";
  }

  private String number(String name, SourceType.Scalar type) {
    if (!type.constants().isEmpty()) {
      return type.constants().values().iterator().next().toString();
    } else if (type.type().name().contains("F")) {
      return "1.0";
    }
    boolean isRank = RANK.matcher(name).matches();
    if (isRank || RANKS.matcher(name).matches()) {
      usesRanks = true;
      return isRank ? "rank" : "gpus";
    }
    return LENGTH.matcher(name).matches() ? String.valueOf(THREADS) : "1";
  }

  /** Parameters of one name share a buffer. A pointer to pointers gets every GPU's copy. */
  private String pointer(String name, SourceType target) {
    if (target instanceof SourceType.Scalar scalar && scalar.target().isPresent()) {
      return pointer(name, scalar.target().get().get()).replace("@all", "") + "@all";
    }
    String buffer = name.replaceAll("\\W", "_") + (TAKEN.contains(name) ? "Data" : "");
    String entry = "{type: u8, count: %s}".formatted(ELEMENTS * Math.max(4, target.bytes()));
    if (target instanceof SourceType.Scalar scalar) {
      entry =
          "{type: %s, count: %s}"
              .formatted(scalar.type().name().toLowerCase(Locale.ROOT), ELEMENTS);
    } else if (target instanceof SourceType.Struct struct
        && source.namesStructs
        && struct.name().matches("[A-Za-z]\\w*")) {
      entry = "{type: %s, count: %s}".formatted(struct.name(), THREADS);
    }
    buffers.putIfAbsent(buffer, entry);
    return buffer;
  }
}
