package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Suggestions;
import dev.fenceline.ptx.internal.module.DebugTypes;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceName;
import dev.fenceline.ptx.internal.module.SourceType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The C++ types that a scenario needs. PTX does not keep them, so they are read from the debug
 * information of a probe: the source, and a struct with a member of each type.
 */
final class Layouts {
  private static final String PROBE = "fenceline_probe";
  private static final Pattern ERROR = Pattern.compile(PROBE + "\\((\\d{1,9})\\): error: (.*)");

  /** Any shorter name could be a param's macro. */
  private static final String PARAMETERS =
      """
      template <int fenceline_n, class fenceline_first, class... fenceline_rest>
      struct fenceline_nth : fenceline_nth<fenceline_n - 1, fenceline_rest...> {};
      template <class fenceline_first, class... fenceline_rest>
      struct fenceline_nth<0, fenceline_first, fenceline_rest...> { typedef fenceline_first fenceline_type; };
      template <int fenceline_n, class... fenceline_all>
      typename fenceline_nth<fenceline_n, fenceline_all...>::fenceline_type fenceline_parameter(void (*)(fenceline_all...));
      """;

  private final PtxModule module;
  private final Bindings bindings;

  /** Each type in C++, and how to say that nvcc refuses it. */
  private final Map<String, Function<String, BadInputException>> wanted = new LinkedHashMap<>();

  private final List<String> order;
  private final List<SourceType> types;

  /** {@code compile} takes the text that follows the source, and is called only if need be. */
  Layouts(
      CudaPlan plan, PtxModule module, Bindings bindings, Function<String, DebugTypes> compile) {
    this.module = module;
    this.bindings = bindings;
    plan.buffers().forEach(buffer -> buffer.struct().ifPresent(this::wantNamed));
    plan.globals().stream()
        .filter(global -> global.values().whole().namesFields())
        .forEach(global -> want(typeOf(Contents.variable(module, global.name())), global.name()));
    for (CudaPlan.Launch launch : plan.everyLaunch()) {
      if (launch.arguments().stream().anyMatch(argument -> argument.whole().namesFields())) {
        Routine kernel = Launches.kernel(module, launch, bindings);
        IntStream.range(0, kernel.parameters().size())
            .forEach(position -> want(typeOf(launch, kernel, position), launch.kernel()));
      }
    }
    order = new ArrayList<>(wanted.keySet());
    types = order.isEmpty() ? List.of() : probe(compile);
  }

  SourceType named(Given type) {
    return find(Unit.spelling(type, bindings));
  }

  SourceType of(Declaration variable, Given place) {
    return sized(find(typeOf(variable)), variable, place);
  }

  SourceType of(CudaPlan.Launch launch, Routine kernel, int position) {
    return sized(
        find(typeOf(launch, kernel, position)), kernel.parameters().get(position), launch.kernel());
  }

  private SourceType find(String type) {
    return types.get(order.indexOf(type));
  }

  private static SourceType sized(SourceType type, Declaration declaration, Given place) {
    if (type.bytes() != declaration.bytes()) {
      throw place.mistake(
          "a type of `%s` has %s bytes in a debug build and %s in this one; give its values as a list"
              .formatted(place.text(), type.bytes(), declaration.bytes()));
    }
    return type;
  }

  private void wantNamed(Given type) {
    String hint = Suggestions.didYouMean(type.text(), CudaPlan.TYPES);
    wanted.putIfAbsent(
        Unit.spelling(type, bindings),
        error ->
            type.mistake(
                "unknown type `%s` (nvcc: %s)%s"
                    .formatted(
                        type.text(),
                        error,
                        hint.isEmpty()
                            ? "; use a type of the source, with its namespaces, or one of "
                                + String.join(", ", CudaPlan.TYPES)
                            : hint)));
  }

  private void want(String type, Given name) {
    wanted.putIfAbsent(
        type,
        error ->
            name.mistake(
                "nvcc cannot tell the fields for `%s` (%s); give the values as a list"
                    .formatted(name.text(), error)));
  }

  private static String typeOf(Declaration variable) {
    return "decltype(%s)".formatted(SourceName.of(variable.name()));
  }

  private String typeOf(CudaPlan.Launch launch, Routine kernel, int position) {
    String spelling = Unit.spelling(launch.kernel(), bindings);
    return "decltype(fenceline_parameter<%s>(%s))"
        .formatted(
            position,
            Unit.instance(module, spelling).isPresent() ? spelling : SourceName.of(kernel.name()));
  }

  private List<SourceType> probe(Function<String, DebugTypes> compile) {
    StringBuilder text = new StringBuilder(PARAMETERS);
    text.append("struct %1$s {\n#line 1 \"%1$s\"\n".formatted(PROBE));
    for (int i = 0; i < order.size(); i++) {
      text.append("%s fenceline_member_%s;\n".formatted(order.get(i), i));
    }
    // nvcc describes only the structs whose size the device's code needs.
    text.append(
        "};\n__device__ %1$s* %1$s_at;\n__global__ void %1$s_next() { %1$s_at++; }\n"
            .formatted(PROBE));
    try {
      return compile.apply(text.toString()).membersOf(PROBE);
    } catch (BadInputException e) {
      Matcher error = ERROR.matcher(String.valueOf(e.getMessage()));
      if (!error.find()) {
        throw e;
      }
      int line = Math.min(Integer.parseInt(error.group(1)), order.size());
      throw Objects.requireNonNull(wanted.get(order.get(line - 1))).apply(error.group(2));
    }
  }
}
