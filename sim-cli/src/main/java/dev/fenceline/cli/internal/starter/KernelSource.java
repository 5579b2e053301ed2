package dev.fenceline.cli.internal.starter;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.cuda.Toolkit;
import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.DebugTypes;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceName;
import dev.fenceline.ptx.internal.module.SourceType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The kernels of a file, with the names and types of their parameters as far as they are known. */
final class KernelSource {
  private static final String INSTANCE = "fenceline_instance_";
  private static final Pattern TEMPLATE =
      Pattern.compile(
          "template\\s*<([^<>;{}]*)>[\\w\\s]*?__global__((?:[\\w\\s]|__\\w+__\\s*\\([^;{]*?\\))*?)\\b(?!__)(\\w+)\\s*\\(");
  private static final Pattern COMMENT = Pattern.compile("//[^\\n]*|/\\*(?s:.*?)\\*/");

  /**
   * @param name as a scenario spells it
   * @param note says what was guessed in that name, if anything
   */
  record Kernel(
      String name,
      String note,
      Routine routine,
      List<SourceType.Field> parameters,
      boolean hasDynamicShared) {}

  final List<Kernel> kernels = new ArrayList<>();

  /** The templates that did not compile with the arguments that were guessed. */
  final List<String> skipped = new ArrayList<>();

  /** Whether a struct's bare name means it in the whole file. */
  final boolean namesStructs;

  KernelSource(Path file, List<String> flags, InputClock clock) {
    String text = TextFiles.readSource(file);
    boolean isPtx = FileNames.extension(file).equals("ptx");
    namesStructs = !isPtx && !Pattern.compile("namespace\\s+\\w+\\s*\\{").matcher(text).find();
    Map<String, String> guesses = isPtx ? Map.of() : guesses(COMMENT.matcher(text).replaceAll(""));
    List<String> instances = new ArrayList<>(guesses.keySet());
    String ptx = isPtx ? text : compile(file, flags, instances, clock);
    PtxModule module = PtxModule.read(file.toString(), ptx);
    Map<String, String> guessed = new HashMap<>();
    for (int at = 0; at < instances.size(); at++) {
      if (requireNonNull(module.variables().get(INSTANCE + at)).initial().get(0)
          instanceof Argument.Name kernel) {
        guessed.put(kernel.text(), instances.get(at));
      }
    }
    Optional<DebugTypes> types =
        Optional.of(ptx)
            .filter(all -> !isPtx)
            .filter(all -> all.contains(".debug_abbrev"))
            .map(DebugTypes::new);
    for (Routine kernel : module.kernels()) {
      List<String> parts = SourceName.of(kernel.name()).parts();
      String instance = guessed.get(kernel.name());
      boolean isOwn = parts.size() == 1 || !List.of("cub", "thrust", "cuda").contains(parts.get(0));
      // The file's own choice of arguments is better than a guess.
      if (isOwn
          && (instance == null
              || module.kernels().stream()
                      .filter(other -> SourceName.of(other.name()).parts().equals(parts))
                      .count()
                  == 1)) {
        kernels.add(
            new Kernel(
                instance == null ? spelling(module, kernel) : instance,
                instance == null ? "" : "for <" + guesses.get(instance) + ">",
                kernel,
                types
                    .map(known -> known.parametersOf(kernel.name()))
                    .filter(described -> described.size() == kernel.parameters().size())
                    .orElseGet(() -> parametersInPtx(kernel)),
                module.variables().values().stream()
                    .anyMatch(
                        one ->
                            one.external()
                                && one.takesSharedMemory()
                                && mentions(kernel, one.name()))));
      }
    }
    guesses.keySet().stream().filter(name -> !instances.contains(name)).forEach(skipped::add);
  }

  /** For each template, an instance with plain arguments, and its own list of parameters. */
  private static Map<String, String> guesses(String code) {
    Map<String, String> guesses = new LinkedHashMap<>();
    for (MatchResult template : TEMPLATE.matcher(code).results().toList()) {
      String parameters = template.group(1).strip().replaceAll("\\s+", " ");
      if (!parameters.isEmpty()) {
        guesses.put(
            Stream.of(parameters.split(", ?", -1))
                .filter(parameter -> !parameter.contains("="))
                .map(
                    one ->
                        one.matches("(class|typename)\\b.*")
                            ? "float"
                            : one.startsWith("bool") ? "true" : "32")
                .collect(Collectors.joining(", ", template.group(3) + "<", ">")),
            parameters);
      }
    }
    return guesses;
  }

  /**
   * A debug build keeps the names. The instances are dropped from their list if they do not
   * compile.
   */
  private static String compile(
      Path file, List<String> flags, List<String> instances, InputClock clock) {
    Toolkit toolkit = new Toolkit(System.getenv(), clock);
    Path nvcc = toolkit.nvcc().orElseThrow(() -> new UnavailableException(Toolkit.missing(file)));
    try {
      return Toolkit.inScratch(
          scratch -> {
            Files.createSymbolicLink(
                scratch.resolve("source"), file.toAbsolutePath().resolveSibling("."));
            StringBuilder unit =
                new StringBuilder("#include \"source/" + FileNames.name(file) + "\"\n");
            for (int at = 0; at < instances.size(); at++) {
              unit.append(
                  "__device__ void* %s%s = (void*) %s;\n"
                      .formatted(INSTANCE, at, instances.get(at)));
            }
            Path output = scratch.resolve("output");
            List<String> words =
                new ArrayList<>(List.of(nvcc.toString(), "-G", "-ptx", "-o", output.toString()));
            words.addAll(flags);
            words.add(Files.writeString(scratch.resolve("unit.cu"), unit).toString());
            Toolkit.Result result =
                toolkit.run(words, Path.of("").toAbsolutePath(), List.of(), scratch);
            if (result.succeeded()) {
              return TextFiles.readSource(output);
            } else if (instances.isEmpty()) {
              throw new BadInputException(
                  "%s: nvcc could not compile it:\n%s"
                      .formatted(file, result.errors().replace("source/", "")));
            }
            instances.clear();
            return compile(file, flags, instances, clock);
          });
    } catch (IOException e) {
      throw new UnavailableException(
          "%s: cannot run `%s`: %s".formatted(file, nvcc, FileNames.reason(e)));
    }
  }

  private static boolean mentions(Routine kernel, String name) {
    return Pattern.compile("[\\s\\[]" + Pattern.quote(name) + "\\b")
        .matcher(kernel.text().get())
        .find();
  }

  private static String spelling(PtxModule module, Routine kernel) {
    String name = SourceName.of(kernel.name()).toString();
    boolean isCpp = !Pattern.compile("<.*(signed\\w|longlong)").matcher(name).find();
    return isCpp && module.kernelsNamed(name).size() == 1 ? name : kernel.name();
  }

  /** A word of 64 bits is taken for a pointer, unless the kernel treats it as a number. */
  private static List<SourceType.Field> parametersInPtx(Routine kernel) {
    String body = kernel.text().get().toString();
    List<SourceType.Field> fields = new ArrayList<>();
    for (Declaration parameter : kernel.parameters()) {
      Matcher load =
          Pattern.compile("(%\\w+),\\s*\\[" + Pattern.quote(parameter.name()) + "\\]")
              .matcher(body);
      boolean isNumber =
          load.find()
              && !Pattern.compile("cvta[^;]*" + load.group(1) + "\\b").matcher(body).find()
              && Pattern.compile(
                      "\\b(setp\\.[lg]|mul|div|rem|shl|cvt\\.)[^;]*" + load.group(1) + "\\b")
                  .matcher(body)
                  .find();
      SourceType type =
          new SourceType.Scalar(parameter.type().startsWith("f") ? Type.F32 : Type.U32, Map.of());
      if (parameter.count() > 1) {
        type = new SourceType.Opaque("", parameter.bytes());
      } else if (parameter.type().matches("[bu]64") && !isNumber) {
        type =
            new SourceType.Scalar(
                Type.U64, Map.of(), Optional.of(() -> new SourceType.Scalar(Type.U32, Map.of())));
      }
      fields.add(
          new SourceType.Field(
              parameter.name().replaceFirst("^.*_param_", "param_"), 0, type, 0, 0));
    }
    return fields;
  }
}
