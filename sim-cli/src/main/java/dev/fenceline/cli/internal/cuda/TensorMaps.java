package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Initialiser;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.tile.Swizzle;
import dev.fenceline.internal.program.tile.TensorMap;
import dev.fenceline.internal.program.tile.TensorType;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Encodes the tensor maps that a scenario declares, as {@code cuTensorMapEncodeTiled} would. */
final class TensorMaps {
  private static final List<String> KEYS =
      List.of("tensor", "type", "sizes", "strides", "box", "steps", "swizzle", "fill");
  private static final List<String> SWIZZLES =
      Stream.of(Swizzle.values())
          .map(swizzle -> swizzle == Swizzle.NONE ? "none" : String.valueOf(swizzle.width()))
          .toList();
  private static final String EXAMPLE = "`init: {tensor: a, sizes: [256, 128], box: [64, 64]}`";

  private final Data data;
  private final Map<String, CudaPlan.Buffer> declared = new HashMap<>();

  TensorMaps(Data data) {
    this.data = data;
  }

  void declare(CudaPlan.Buffer map) {
    declared.put(map.name().text(), map);
  }

  /** The bytes of the map that a value names, if it is just the name of one. */
  Optional<byte[]> named(Initialiser value, Bindings bindings) {
    return Optional.ofNullable(declared.get(value.place().text()))
        .map(map -> encode(map, bindings));
  }

  byte[] encode(CudaPlan.Buffer map, Bindings bindings) {
    if (!(map.initial().map(CudaPlan.Values::whole).orElse(null) instanceof Initialiser.Named named)
        || map.count().isPresent()
        || map.expected().isPresent()) {
      throw map.name().mistake("a tensor map has only an `init`, as in " + EXAMPLE);
    }
    Map<String, Initialiser> fields = new HashMap<>();
    named.fields().forEach(field -> fields.put(field.name().oneOf("key", KEYS), field.value()));
    if (!fields.keySet().containsAll(List.of("tensor", "sizes", "box"))) {
      throw named
          .place()
          .mistake("a tensor map needs `tensor`, `sizes` and `box`, as in " + EXAMPLE);
    }
    Given tensor = single(fields, "tensor").orElseThrow();
    TensorType type =
        single(fields, "type")
            .map(given -> given.constant("type", TensorType.class))
            .orElseGet(() -> typeOf(tensor));
    List<Long> sizes = numbers(fields, "sizes", bindings).orElseThrow();
    TensorMap.Tiled tiled =
        new TensorMap.Tiled(
            type.inDriver(),
            data.elements(tensor, Type.U64, bindings).get(0),
            sizes,
            numbers(fields, "strides", bindings).orElseGet(() -> dense(sizes, type)),
            numbers(fields, "box", bindings).orElseThrow(),
            numbers(fields, "steps", bindings).orElse(Collections.nCopies(sizes.size(), 1L)),
            0,
            single(fields, "swizzle").map(given -> swizzle(given, bindings)).orElse(0),
            single(fields, "fill")
                .map(given -> choice(given, "fill", List.of("zero", "nan")))
                .orElse(0));
    return Data.at(named.place(), () -> TensorMap.encode(tiled));
  }

  private TensorType typeOf(Given tensor) {
    Type type =
        data.typeOf(tensor)
            .orElseThrow(
                () -> tensor.mistake("`tensor` names no buffer, so give the map a `type`"));
    // A copy does not care for signs.
    String name = Words.of(type == Type.S8 ? Type.U8 : type == Type.S16 ? Type.U16 : type);
    return new Given(name, tensor.blame()).constant("type", TensorType.class);
  }

  private static int swizzle(Given given, Bindings bindings) {
    String bytes = given.among(SWIZZLES).orElseGet(() -> bindings.whole(given).toString());
    return bytes.equals("0") ? 0 : choice(new Given(bytes, given.blame()), "swizzle", SWIZZLES);
  }

  private static int choice(Given given, String key, List<String> choices) {
    return choices.indexOf(given.oneOf(key, choices));
  }

  private static List<Long> dense(List<Long> sizes, TensorType type) {
    List<Long> strides = new ArrayList<>();
    long stride = type.type().bytes();
    for (int dimension = 1; dimension < sizes.size(); dimension++) {
      stride = (long) Math.min(Long.MAX_VALUE, (double) stride * sizes.get(dimension - 1));
      strides.add(stride);
    }
    return strides;
  }

  private static Optional<Given> single(Map<String, Initialiser> fields, String key) {
    Initialiser value = fields.get(key);
    if (value != null && !(value instanceof Initialiser.Single)) {
      throw value.place().mistake("`%s` takes one value".formatted(key));
    }
    return Optional.ofNullable(value).map(Initialiser::place);
  }

  private static Optional<List<Long>> numbers(
      Map<String, Initialiser> fields, String key, Bindings bindings) {
    return Optional.ofNullable(fields.get(key))
        .map(
            list ->
                list.values().map(item -> bindings.number(item, key, 0, Long.MAX_VALUE)).toList());
  }
}
