package dev.fenceline.cli.internal.host.build;

import dev.fenceline.cli.internal.cuda.Toolkit;
import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.Resources;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds the two libraries that replace CUDA's, and the supervisor that preloads them. */
final class StandIn {
  static final String SUPERVISOR = "supervisor";
  static final String RUNTIME = "libcudart.so";
  static final String DRIVER = "libcuda.so";

  private static final List<String> RUNTIME_SOURCES =
      List.of("channel.c", "faults.c", "forward.c", "libc.c", "properties.c");
  private static final List<String> OTHER_SOURCES = List.of("standin.h", "stubs.h", "supervisor.c");

  /** nvcc's generated code calls these, and no public header declares them. */
  private static final List<String> INTERNAL =
      Stream.of(
              "GetKernel",
              "GetProcAddress",
              "InitModule",
              "LaunchKernel",
              "PopCallConfiguration",
              "PushCallConfiguration",
              "RegisterFatBinary",
              "RegisterFatBinaryEnd",
              "RegisterFunction",
              "RegisterHostVar",
              "RegisterManagedVar",
              "RegisterUnifiedTable",
              "RegisterVar",
              "UnregisterFatBinary")
          .map(name -> "__cuda" + name)
          .toList();

  private static final Pattern RUNTIME_FUNCTION =
      Pattern.compile("CUDARTAPI\\s+(cuda[A-Z]\\w+)|\\b(cuda[A-Z]\\w+_v\\d)\\b");
  private static final Pattern DRIVER_FUNCTION =
      Pattern.compile("CUDAAPI\\s+(cu[A-Z]\\w+)|\\b(cu[A-Z]\\w+_v\\d)\\b");

  private final BuildFolders folders;
  private final Path work;

  private StandIn(BuildFolders folders) {
    this.folders = folders;
    work = folders.scratch.resolve("standin");
  }

  /** Returns the folder that holds them. */
  static Path build(BuildFolders folders) throws IOException {
    Map<String, String> sources = new TreeMap<>();
    Stream.concat(RUNTIME_SOURCES.stream(), OTHER_SOURCES.stream())
        .forEach(name -> sources.put(name, Resources.text(StandIn.class, name)));
    return folders.of(
        List.of(sources.toString(), INTERNAL.toString()),
        into -> new StandIn(folders).build(sources, into));
  }

  private void build(Map<String, String> sources, Path into) throws IOException {
    Files.createDirectory(work);
    for (Map.Entry<String, String> source : sources.entrySet()) {
      Files.writeString(work.resolve(source.getKey()), source.getValue());
    }
    String headers = headers();
    String soname = RUNTIME + "." + folders.version() / 1000;
    writeStubs(
        "runtime.c",
        Stream.concat(INTERNAL.stream(), functions(RUNTIME_FUNCTION, headers))
            .filter(name -> !name.startsWith("cudaGetDeviceProperties")));
    writeStubs("driver.c", functions(DRIVER_FUNCTION, headers));
    Files.writeString(work.resolve("versions"), soname + " { global: cuda*; __cuda*; };\n");
    compile(
        "-shared -Xlinker -soname=%s,--version-script=versions -ldl -lpthread runtime.c %s"
            .formatted(soname, String.join(" ", RUNTIME_SOURCES)),
        RUNTIME,
        into);
    compile(
        "-shared -Xlinker -soname=libcuda.so.1,--no-as-needed -L. -lcudart driver.c", DRIVER, into);
    compile("supervisor.c", SUPERVISOR, into);
  }

  /** Those of the user's own toolkit, so that every function of its release is defined. */
  private String headers() throws IOException {
    String listed = nvcc(List.of("-M", "properties.c"));
    Path folder =
        Dependencies.in(listed).stream()
            .filter(file -> FileNames.name(file).equals("cuda_runtime_api.h"))
            .findFirst()
            .orElseThrow(() -> cannotBuild(listed))
            .resolveSibling(".");
    StringBuilder text = new StringBuilder();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.sorted().toList()) {
        if (FileNames.name(file)
            .matches("cuda(_runtime_api|_profiler_api|_\\w+_interop|Profiler|E?GL|VDPAU)?\\.h")) {
          text.append(Files.readString(file, StandardCharsets.ISO_8859_1));
        }
      }
    }
    return text.toString();
  }

  private static Stream<String> functions(Pattern declaration, String headers) {
    return declaration
        .matcher(headers)
        .results()
        .map(match -> match.group(match.group(1) != null ? 1 : 2));
  }

  private void writeStubs(String file, Stream<String> functions) throws IOException {
    Files.writeString(
        work.resolve(file),
        functions
            .filter(name -> !name.matches(".*_pt(sz|ds)"))
            .distinct()
            .map(name -> "FUNCTION(" + name + ")\n")
            .collect(Collectors.joining("", "#include \"stubs.h\"\n", "")));
  }

  private void compile(String words, String output, Path into) throws IOException {
    String usual =
        "-cudart none -cudadevrt none -nodlink -O1 -Xcompiler -fPIC,-fvisibility=hidden -Xlinker -z,now -o ";
    nvcc(List.of((usual + output + " " + words).split(" ", -1)));
    Files.copy(work.resolve(output), into.resolve(output));
  }

  private String nvcc(List<String> words) throws IOException {
    Toolkit.Result result = folders.nvcc(work, words);
    if (!result.succeeded()) {
      throw cannotBuild(result.errors());
    }
    return result.said();
  }

  private static UnavailableException cannotBuild(String said) {
    return new UnavailableException(
        "the stand-in for the CUDA runtime cannot be built here; check the kernels through a scenario, which"
            + " `fenceline new FILE.cu` writes. nvcc said:\n"
            + said);
  }
}
