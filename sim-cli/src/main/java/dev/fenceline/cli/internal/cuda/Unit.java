package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The file that nvcc is given. It defines the params, includes the source and instantiates the
 * templates. nvcc hands its arguments to a shell, so the user's text goes here instead.
 *
 * @param macros the params' texts, in order of their names
 * @param late those macros that are defined only after the includes at the top of the source
 * @param instances the template-ids that are launched
 * @param probe if not empty, follows the source, and asks for a debug build
 */
record Unit(
    Path source,
    SortedMap<String, String> macros,
    Set<String> late,
    List<String> instances,
    String probe) {
  /** As a macro's text, an error in {@code #if} and in pasting, and plain to see anywhere else. */
  static final String MARK = "\"fenceline's mark\"";

  private static final Pattern LEADING =
      Pattern.compile(
          "\\G(?:\\s++|//.*+|/\\*(?s:.*?)\\*/|#\\s*+pragma\\s++once|(#\\s*+include\\s*+[<\"][^>\"\\n]++[>\"]))");

  private static final String INSTANCE = "fenceline_kernel_";
  private static final Pattern WORD = Pattern.compile("(?<![\\w:])[A-Za-z_]\\w*+");

  static Unit of(Path source, CudaPlan plan, Bindings bindings) {
    SortedMap<String, String> macros = new TreeMap<>();
    bindings
        .params()
        .forEach(
            (name, value) -> {
              if (value.text().chars().anyMatch(Character::isISOControl)
                  || value.text().endsWith("\\")
                  || value.text().contains("/*")) {
                throw value.mistake(
                    "a param becomes a macro, so it must be one line with no comment");
              }
              macros.put(name, bindings.macro(value));
            });
    List<String> instances =
        plan.everyLaunch().stream()
            .map(launch -> spelling(launch.kernel(), bindings))
            .filter(name -> name.contains("<"))
            .distinct()
            .toList();
    return new Unit(source, macros, Set.of(), instances, "");
  }

  /** The unit that only asks for some types; see {@link Layouts}. */
  Unit probing(String text) {
    return new Unit(source, macros, late, List.of(), text);
  }

  Unit with(String macro, String text) {
    SortedMap<String, String> changed = new TreeMap<>(macros);
    changed.put(macro, text);
    return new Unit(source, changed, late, instances, probe);
  }

  Unit without(String macro) {
    SortedMap<String, String> fewer = new TreeMap<>(macros);
    fewer.remove(macro);
    return new Unit(source, fewer, late, instances, probe);
  }

  Unit postponing(String macro) {
    Set<String> more = new HashSet<>(late);
    more.add(macro);
    return new Unit(source, macros, more, instances, probe);
  }

  /** The macros that have another text in another unit of the same scenario. */
  List<String> macrosUnlike(Unit other) {
    return macros.entrySet().stream()
        .filter(macro -> !macro.getValue().equals(other.macros.get(macro.getKey())))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** The macros that come first, and the includes at the top of the source. */
  String opening() {
    return definitions(false)
        + LEADING
            .matcher(TextFiles.readSource(source))
            .results()
            .filter(part -> part.group(1) != null)
            .map(part -> part.group(1) + "\n")
            .collect(Collectors.joining());
  }

  private String definitions(boolean ofLate) {
    return macros.entrySet().stream()
        .filter(macro -> late.contains(macro.getKey()) == ofLate)
        .map(macro -> "#define %s %s\n".formatted(macro.getKey(), macro.getValue()))
        .collect(Collectors.joining());
  }

  String text() {
    // The headers' guards make the source's own includes do nothing.
    StringBuilder unit =
        new StringBuilder(late.isEmpty() ? definitions(false) : opening() + definitions(true));
    unit.append(inclusion(source.toAbsolutePath()));
    instances.forEach(
        name ->
            unit.append(
                "#line 1 \"launches\"\n__device__ void* %s = (void*) %s;\n"
                    .formatted(pointerTo(name), name)));
    // The probe must see the fields that the real build has.
    return probe.isEmpty() ? unit.toString() : "#undef __CUDACC_DEBUG__\n" + unit + probe;
  }

  /** A kernel's name, with the sizes and params among its template arguments filled in. */
  static String spelling(Given kernel, Bindings bindings) {
    int open = kernel.text().indexOf('<');
    if (open < 0) {
      return kernel.text();
    }
    String arguments =
        WORD.matcher(kernel.text().substring(open))
            .replaceAll(
                word -> {
                  Given param = bindings.params().get(word.group());
                  Long size = bindings.numbers().get(word.group());
                  return Matcher.quoteReplacement(
                      param != null
                          ? bindings.macro(param)
                          : size != null ? size.toString() : word.group());
                });
    String spelling = kernel.text().substring(0, open) + arguments;
    if (!spelling.matches("[\\w:<>,*&()+\\-/%|!~=. ]+")) {
      throw kernel.mistake(
          "`%s` is not a kernel's name or a template-id, such as `reduce<float, 2>`"
              .formatted(spelling));
    }
    return spelling;
  }

  /** The kernel that a template-id was instantiated as, if the module came from such a unit. */
  static Optional<Routine> instance(PtxModule module, String spelling) {
    return Optional.ofNullable(module.variables().get(pointerTo(spelling)))
        .flatMap(pointer -> pointer.initial().stream().findFirst())
        .map(
            value ->
                value instanceof Argument.Name name ? module.routines().get(name.text()) : null)
        .filter(Routine::isKernel);
  }

  private static String pointerTo(String spelling) {
    return INSTANCE + HexFormat.of().formatHex(spelling.getBytes(StandardCharsets.UTF_8));
  }

  /** A file that the preprocessor cannot read or name is copied in. */
  private static String inclusion(Path source) {
    String path = source.toString().replace(File.separatorChar, '/');
    if (!TextFiles.isWide(source)
        && path.chars().noneMatch(c -> c == '"' || Character.isISOControl(c))) {
      return "#include \"%s\"\n".formatted(path);
    }
    return "#line 1 \"%s\"\n%s\n\n"
        .formatted(path.replaceAll("[\"\\\\\\p{Cntrl}]", "_"), TextFiles.readSource(source));
  }
}
