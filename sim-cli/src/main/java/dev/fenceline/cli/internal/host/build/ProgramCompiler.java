package dev.fenceline.cli.internal.host.build;

import dev.fenceline.cli.internal.cuda.Toolkit;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.scenario.Size;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Suggestions;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Compiles and links a program's sources against the stand-in, or takes that from the cache. */
final class ProgramCompiler {
  private static final String BINARY = "program";

  /** Lines for both sides, and a frame for each call. */
  private static final List<String> OWN_FLAGS =
      List.of("-lineinfo", "--no-compress", "-Xcompiler=-g1,-fno-optimize-sibling-calls");

  /** The headers of the toolkit and the system are known by their size and time. */
  private static final Pattern INSTALLED =
      Pattern.compile("/usr/(include|lib)/.*|.*/targets/[^/]+/include/.*");

  private record Part(Path file, Path folder, ProgramFlags flags, boolean isCuda) {
    boolean isCompiled() {
      return List.of("o", "a").contains(FileNames.extension(file));
    }

    List<String> command(String... step) {
      List<String> words = new ArrayList<>(flags.target());
      words.addAll(OWN_FLAGS);
      words.addAll(flags.compiling());
      words.addAll(isCuda ? List.of("-x", "cu") : List.of());
      words.addAll(List.of(step));
      words.add(file.toString());
      return words;
    }
  }

  private final Source.Host source;
  private final BuildFolders folders;
  private final List<Part> parts;
  private final List<String> macros;

  /**
   * @param macros the scenario's params, each as {@code -DNAME=VALUE}
   */
  ProgramCompiler(Source.Host source, List<String> macros, BuildFolders folders) {
    this.source = source;
    this.folders = folders;
    this.macros = macros;
    Optional<CompileCommands> commands = source.compileCommands().map(CompileCommands::new);
    parts = source.files().stream().map(file -> part(file, commands, macros)).toList();
  }

  private Part part(Path file, Optional<CompileCommands> commands, List<String> macros) {
    CompileCommands.Entry entry =
        commands
            .filter(present -> !List.of("o", "a").contains(FileNames.extension(file)))
            .map(present -> present.of(file))
            .orElseGet(() -> new CompileCommands.Entry(source.folder(), List.of(), false));
    List<String> words = new ArrayList<>(entry.flags());
    for (String word : source.flags()) {
      words.add(
          word.matches("-[IL][^/].*")
              ? word.substring(0, 2) + source.folder() + "/" + word.substring(2)
              : word);
    }
    words.addAll(macros);
    return new Part(
        file.toAbsolutePath().normalize(),
        entry.folder(),
        ProgramFlags.of(words, source.given()),
        entry.isCuda());
  }

  static BadInputException noMain(Source.Host source) {
    Path file = source.files().get(0);
    return source
        .given()
        .mistake(
            FileNames.extension(file).equals("cu")
                ? "there is no main(); name the source that has it too, or check the kernels through a scenario, which `fenceline new %s` writes"
                    .formatted(file)
                : "there is no main(); name all the program's sources");
  }

  /** Returns the binary. */
  Path build(Path standIn) throws IOException {
    List<String> inputs = new ArrayList<>();
    List<Path> files = new ArrayList<>();
    for (Part part : parts) {
      inputs.add(part.folder + " " + part.command());
      files.addAll(filesOf(part));
    }
    for (Path file : files) {
      boolean isInstalled = INSTALLED.matcher(file.toString()).matches();
      inputs.add(
          file
              + " "
              + (isInstalled
                  ? Files.size(file) + " " + Files.getLastModifiedTime(file)
                  : text(file)));
    }
    for (String macro : macros) {
      requireMention(macro.substring(2, macro.indexOf('=')), files);
    }
    // Nothing says which file a library is, so nothing could tell that it has changed.
    boolean hasLibraries =
        parts.stream()
            .flatMap(part -> part.flags.linking().stream())
            .anyMatch(word -> !word.matches("-l(m|dl|rt|pthread)"));
    BuildFolders.Builder builder = into -> link(standIn, into.resolve(BINARY));
    return (hasLibraries ? folders.uncached(BINARY, builder) : folders.of(inputs, builder))
        .resolve(BINARY);
  }

  /** A misspelt param would give the verdict of another program. */
  private void requireMention(String macro, List<Path> files) throws IOException {
    Pattern word = Pattern.compile("\\b" + macro + "\\b");
    for (Path file : files) {
      boolean counts =
          macro.equals(macro.toUpperCase(Locale.ROOT))
              || !INSTALLED.matcher(file.toString()).matches();
      if (counts && word.matcher(text(file)).find()) {
        return;
      }
    }
    throw source
        .given()
        .mistake(
            "`%s` is no size, and the program has no such macro%s"
                .formatted(macro, Suggestions.didYouMean(macro, Size.keys())));
  }

  private static String text(Path file) throws IOException {
    return Files.readString(file, StandardCharsets.ISO_8859_1);
  }

  /** With a character for each byte. */
  String preprocessed() throws IOException {
    StringBuilder text = new StringBuilder();
    Path output = folders.scratch.resolve("preprocessed");
    for (Part part : parts) {
      if (!part.isCompiled()) {
        folders.toolkit.beginSource();
        compile(part, "-E", "-o", output.toString());
        text.append(Files.readString(output, StandardCharsets.ISO_8859_1));
      }
    }
    return text.toString();
  }

  /** All that it includes, on the host's side or the device's, and its files of options. */
  private List<Path> filesOf(Part part) throws IOException {
    if (part.isCompiled()) {
      return List.of(part.file);
    }
    folders.toolkit.beginSource();
    Path rule = folders.scratch.resolve("rule");
    compile(part, "-M", "-o", rule.toString());
    Stream<Path> options =
        Pattern.compile("(?:-optf|--options-file)[= ](\\S+)")
            .matcher(String.join(" ", part.flags.compiling()))
            .results()
            .flatMap(files -> Stream.of(files.group(1).split(",", -1)))
            .map(Path::of);
    return Stream.concat(Dependencies.in(Files.readString(rule)).stream(), options)
        .map(part.folder::resolve)
        .toList();
  }

  private void compile(Part part, String... step) throws IOException {
    Toolkit.Result result = folders.nvcc(part.folder, part.command(step));
    if (!result.succeeded()) {
      throw source
          .given()
          .mistake(
              "nvcc could not compile `%s`:\n%s"
                  .formatted(FileNames.name(part.file), result.errors()));
    }
  }

  private void link(Path standIn, Path binary) throws IOException {
    Part main =
        parts.stream().filter(part -> part.flags.isRelocatable()).findFirst().orElse(parts.get(0));
    List<String> words = new ArrayList<>(main.flags.target());
    words.addAll(List.of("--no-compress", "-cudart", "shared", "-o", binary.toString()));
    words.addAll(main.flags.isRelocatable() ? List.of() : List.of("-nodlink"));
    for (Part part : parts) {
      Path object =
          part.isCompiled()
              ? part.file
              : folders.scratch.resolve(words.size() + "-" + BINARY + ".o");
      if (!part.isCompiled()) {
        folders.toolkit.beginSource();
        compile(part, "-c", "-o", object.toString());
      }
      words.add(object.toString());
    }
    words.addAll(List.of("-L" + standIn, "-lcudart", "-lcuda", "-ldl", "-lpthread"));
    words.addAll(main.flags.linking());
    words.addAll(hostCompiler(main.flags.compiling()));
    Toolkit.Result result = folders.nvcc(main.folder, words);
    if (!result.succeeded()) {
      throw Pattern.compile("undefined (reference to|symbol:) .?main\\b")
              .matcher(result.said())
              .find()
          ? noMain(source)
          : source
              .given()
              .mistake(
                  "nvcc could not link the program; are all its sources named?\n"
                      + result.errors());
    }
  }

  /**
   * The choice of that compiler, and its own flags such as {@code -fopenmp}, hold for the link too.
   */
  private static List<String> hostCompiler(List<String> flags) {
    List<String> kept = new ArrayList<>();
    for (int at = 0; at < flags.size(); at++) {
      if (flags
          .get(at)
          .matches(
              "(-ccbin|--compiler-bindir|-Xcompiler|--compiler-options)(=.*)?|--?forward-unknown.*")) {
        boolean takesNext = !flags.get(at).matches(".*=.*|--?forward.*");
        kept.addAll(flags.subList(at, Math.min(flags.size(), at + (takesNext ? 2 : 1))));
      }
    }
    return kept;
  }
}
