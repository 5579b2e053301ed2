package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Initialiser;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.Suggestions;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.tile.TensorMap;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.launch.Datum;
import dev.fenceline.ptx.internal.launch.Memory;
import dev.fenceline.ptx.internal.launch.ProgramBuilder;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.SourceName;
import dev.fenceline.ptx.internal.module.SourceText;
import dev.fenceline.ptx.internal.module.SourceType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Declares a scenario's buffers, and gives them and its globals their values. */
final class Contents {
  private static final int MOST_ELEMENTS = 1 << 24;

  private final ProgramBuilder builder;
  private final Memory memory;
  private final PtxModule module;
  private final Layouts layouts;
  private final Sizes sizes;
  private final Map<String, Memory.Buffer> buffers = new LinkedHashMap<>();
  private final Data data;

  /** How many more elements may be spelt out one by one. */
  private long room = MOST_ELEMENTS;

  private Contents(
      PtxModule module, Layouts layouts, ProgramBuilder builder, Sizes sizes, Grounds grounds) {
    this.module = module;
    this.layouts = layouts;
    this.builder = builder;
    this.sizes = sizes;
    memory = builder.memory();
    data = new Data(memory, sizes.machine().gpus(), buffers, grounds);
  }

  /** Returns what reads values that may name the buffers. */
  static Data declare(
      CudaPlan plan,
      PtxModule module,
      Layouts layouts,
      Sizes sizes,
      ProgramBuilder builder,
      SourceText sources,
      Grounds grounds) {
    Contents contents = new Contents(module, layouts, builder, sizes, grounds);
    plan.buffers().forEach(contents::add);
    for (int gpu = 0; gpu < sizes.machine().gpus(); gpu++) {
      Cancellation.check();
      Bindings bindings = sizes.bindings().with("rank", gpu);
      plan.buffers().forEach(buffer -> contents.fill(buffer, bindings, sources));
      plan.globals().forEach(global -> contents.set(global, bindings));
    }
    return contents.data;
  }

  private void add(CudaPlan.Buffer buffer) {
    Given name = buffer.name();
    if (Bindings.RESERVED.contains(name.text())
        || sizes.bindings().params().containsKey(name.text())) {
      throw name.mistake(
          "`%s` already stands for a number; give the buffer another name".formatted(name.text()));
    } else if (buffer.isTensorMap()) {
      data.tensorMaps().declare(buffer);
      buffers.put(
          name.text(),
          Data.at(
              name,
              () -> memory.buffer(name.text(), Type.U64, gpu -> TensorMap.BYTES / Long.BYTES)));
      return;
    }
    Given count =
        buffer
            .count()
            .or(
                () ->
                    buffer
                        .initial()
                        .filter(CudaPlan.Values::isList)
                        .map(list -> new Given(String.valueOf(length(buffer, list)), name.blame())))
            .orElseThrow(
                () -> name.mistake("`%s` needs a `count` of elements".formatted(name.text())));
    Type type = buffer.struct().map(struct -> wordOf(layouts.named(struct))).orElse(buffer.type());
    long words = struct(buffer).map(struct -> struct.bytes() / type.bytes()).orElse(1L);
    long[] counts =
        IntStream.range(0, sizes.machine().gpus())
            .mapToLong(
                gpu ->
                    words
                        * sizes
                            .bindings()
                            .with("rank", gpu)
                            .number(
                                count,
                                "count",
                                1,
                                Long.MAX_VALUE / Program.MAX_BLOCKS / Long.BYTES / words))
            .toArray();
    long before =
        buffers.values().stream()
            .mapToLong(
                other ->
                    other.type().bytes()
                        * IntStream.range(0, counts.length)
                            .mapToLong(gpu -> memory.count(other, gpu))
                            .sum())
            .sum();
    if (LongStream.of(counts).sum() * type.bytes() > Program.MAX_BYTES - before) {
      throw count.mistake(
          "the buffers of all GPUs together are larger than the limit of 4 GiB; use smaller ones");
    }
    buffers.put(
        name.text(), Data.at(name, () -> memory.buffer(name.text(), type, gpu -> counts[gpu])));
  }

  /** The type of a buffer's elements, unless they are plain numbers. */
  private Optional<SourceType> struct(CudaPlan.Buffer buffer) {
    return buffer.struct().map(layouts::named).filter(type -> !(type instanceof SourceType.Scalar));
  }

  private int length(CudaPlan.Buffer buffer, CudaPlan.Values values) {
    return struct(buffer).isPresent() && values.whole() instanceof Initialiser.Items list
        ? list.items().size()
        : values.items().size();
  }

  /** What memory holds a type as: itself, or else the widest integers that fill it. */
  private static Type wordOf(SourceType type) {
    if (type instanceof SourceType.Scalar scalar) {
      return scalar.type();
    }
    return Stream.of(Type.U64, Type.U32, Type.U16)
        .filter(word -> type.bytes() % word.bytes() == 0 && word.bytes() <= widest(type))
        .findFirst()
        .orElse(Type.U8);
  }

  private static long widest(SourceType type) {
    if (type instanceof SourceType.Struct struct) {
      return struct.fields().stream().mapToLong(field -> widest(field.type())).max().orElse(1);
    }
    return type instanceof SourceType.Array array ? widest(array.element()) : type.bytes();
  }

  private void fillStructs(
      CudaPlan.Buffer declared, Memory.Buffer buffer, SourceType struct, Bindings bindings) {
    if (declared.expected().isPresent()) {
      throw declared
          .position()
          .mistake("a buffer of structs has no `final`; check it with `assert` in a last launch");
    }
    long words = memory.count(buffer, bindings.rank());
    SourceType all = new SourceType.Array(struct, words * buffer.type().bytes() / struct.bytes());
    declared
        .initial()
        .ifPresent(
            values -> {
              take(values, words);
              memory.fill(
                  buffer,
                  bindings.rank(),
                  new Structs(data, all, values.whole(), bindings).bytes());
            });
  }

  private void fill(CudaPlan.Buffer declared, Bindings bindings, SourceText sources) {
    Memory.Buffer buffer = Objects.requireNonNull(buffers.get(declared.name().text()));
    SourceType struct = struct(declared).orElse(null);
    if (declared.isTensorMap()) {
      memory.fill(buffer, bindings.rank(), data.tensorMaps().encode(declared, bindings));
      return;
    } else if (struct != null) {
      fillStructs(declared, buffer, struct, bindings);
      return;
    }
    int gpu = bindings.rank();
    long count = memory.count(buffer, gpu);
    declared
        .initial()
        .ifPresent(
            values -> {
              List<Long> first =
                  elements(values, buffer.type(), varies(values, bindings) ? count : 1, bindings);
              requireCount(values, first.size(), count, first.size() <= count);
              memory.fill(
                  buffer, gpu, first, values.isList() || first.size() > 1 ? 0 : first.get(0));
            });
    declared
        .expected()
        .ifPresent(
            values -> {
              List<Long> all =
                  elements(values, buffer.type(), count, bindings.with("round", sizes.repeat()));
              requireCount(values, all.size(), count, all.size() == count);
              builder.expect(
                  buffer,
                  gpu,
                  all,
                  SourceFiles.site(declared.position(), "final of " + buffer.name(), sources));
            });
  }

  static Declaration variable(PtxModule module, Given name) {
    List<Declaration> named =
        Memory.variables(module).stream()
            .filter(
                variable ->
                    variable.name().equals(name.text())
                        || SourceName.of(variable.name()).matches(name.text()))
            .toList();
    if (named.size() != 1) {
      List<String> known =
          Memory.variables(module).stream()
              .map(variable -> SourceName.of(variable.name()).toString())
              .toList();
      throw name.mistake(
          named.isEmpty()
              ? "the kernels use no `__device__` or `__constant__` variable `%s`%s"
                  .formatted(name.text(), Suggestions.didYouMean(name.text(), known))
              : "`%s` names several variables; use one of %s"
                  .formatted(
                      name.text(),
                      named.stream().map(Declaration::name).collect(Collectors.joining(", "))));
    }
    return named.get(0);
  }

  private void set(CudaPlan.Global global, Bindings bindings) {
    Given name = global.name();
    Declaration variable = variable(module, name);
    Initialiser whole = global.values().whole();
    if (whole.namesFields()) {
      take(global.values(), Memory.elements(variable));
      Structs struct = new Structs(data, layouts.of(variable, name), whole, bindings);
      memory.set(variable, bindings.rank(), struct.bytes());
      return;
    }
    List<Datum> values = expand(global.values(), Memory.elements(variable), bindings, data::of);
    Data.at(
        name,
        () -> {
          memory.set(variable, bindings.rank(), values);
          return variable;
        });
  }

  private static boolean varies(CudaPlan.Values values, Bindings bindings) {
    return values.items().stream().anyMatch(item -> Data.varies(item, bindings));
  }

  private static boolean isList(CudaPlan.Values values) {
    return values.isList() || Data.isEach(values.items().get(0));
  }

  /** As {@link #expand}, for the elements of a buffer. */
  private List<Long> elements(CudaPlan.Values values, Type type, long count, Bindings bindings) {
    if (values.whole().namesFields()) {
      throw values.place().mistake("the buffer's `type` has no fields");
    } else if (isList(values)) {
      return expand(values, count, bindings, (given, own) -> data.elements(given, type, own));
    }
    take(values, count);
    Given given = values.items().get(0);
    if (!varies(values, bindings)) {
      return Collections.nCopies(
          (int) count, data.elements(given, type, bindings.with(Bindings.INDEX, 0)).get(0));
    }
    LongUnaryOperator series = data.series(given, type, bindings);
    return Region.elements(
        LongStream.range(0, count)
            .map(
                index -> {
                  Cancellation.check();
                  return series.applyAsLong(index);
                }));
  }

  /** A list's values, or one value for each of some elements. {@code NAME@each} is a list. */
  private <T> List<T> expand(
      CudaPlan.Values values,
      long count,
      Bindings bindings,
      BiFunction<Given, Bindings, List<T>> read) {
    List<T> all = new ArrayList<>();
    boolean once = isList(values);
    long steps = once ? values.items().size() : count;
    take(values, steps);
    for (int step = 0; step < steps; step++) {
      Cancellation.check();
      all.addAll(
          read.apply(
              values.items().get(once ? step : 0), bindings.with(Bindings.INDEX, all.size())));
    }
    return all;
  }

  private void take(CudaPlan.Values values, long steps) {
    room -= steps;
    if (room < 0) {
      throw values
          .place()
          .mistake(
              "more than the limit of 16,777,216 elements, on all GPUs together, get a value of their own; use smaller buffers");
    }
  }

  private static void requireCount(CudaPlan.Values values, int given, long count, boolean fits) {
    if (!fits) {
      throw values
          .place()
          .mistake(
              "there are %s values here, and the buffer's `count` is %s".formatted(given, count));
    }
  }
}
