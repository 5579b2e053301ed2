package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.Suggestions;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.launch.Datum;
import dev.fenceline.ptx.internal.launch.Memory;
import dev.fenceline.ptx.internal.launch.ProgramBuilder;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.SourceName;
import dev.fenceline.ptx.internal.module.SourceText;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Declares a scenario's buffers, and gives them and its globals their values. */
final class Contents {
  private static final int MOST_ELEMENTS = 1 << 24;

  private final ProgramBuilder builder;
  private final Memory memory;
  private final Sizes sizes;
  private final Map<String, Memory.Buffer> buffers = new LinkedHashMap<>();
  private final Data data;

  /** How many more elements may be spelt out one by one. */
  private long room = MOST_ELEMENTS;

  private Contents(ProgramBuilder builder, Sizes sizes) {
    this.builder = builder;
    this.sizes = sizes;
    memory = builder.memory();
    data = new Data(memory, sizes.machine().gpus(), buffers);
  }

  /** Returns what reads values that may name the buffers. */
  static Data declare(CudaPlan plan, Sizes sizes, ProgramBuilder builder, SourceText sources) {
    Contents contents = new Contents(builder, sizes);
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
    }
    Given count =
        buffer
            .count()
            .or(
                () ->
                    buffer
                        .initial()
                        .filter(CudaPlan.Values::isList)
                        .map(list -> new Given(String.valueOf(list.items().size()), name.blame())))
            .orElseThrow(
                () -> name.mistake("`%s` needs a `count` of elements".formatted(name.text())));
    long[] counts =
        IntStream.range(0, sizes.machine().gpus())
            .mapToLong(
                gpu ->
                    sizes
                        .bindings()
                        .with("rank", gpu)
                        .number(
                            count, "count", 1, Long.MAX_VALUE / Program.MAX_BLOCKS / Long.BYTES))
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
    if (LongStream.of(counts).sum() * buffer.type().bytes() > Program.MAX_BYTES - before) {
      throw count.mistake(
          "the buffers of all GPUs together are larger than the limit of 4 GiB; use smaller ones");
    }
    buffers.put(
        name.text(),
        Data.at(name, () -> memory.buffer(name.text(), buffer.type(), gpu -> counts[gpu])));
  }

  private void fill(CudaPlan.Buffer declared, Bindings bindings, SourceText sources) {
    Memory.Buffer buffer = Objects.requireNonNull(buffers.get(declared.name().text()));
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
              Path file = Path.of(declared.position().file());
              int line = declared.position().line();
              builder.expect(
                  buffer,
                  gpu,
                  all,
                  Site.of(
                      FileNames.name(file),
                      line,
                      sources.line(file.toAbsolutePath().toString(), line)));
            });
  }

  private void set(CudaPlan.Global global, Bindings bindings) {
    Given name = global.name();
    List<Declaration> named =
        memory.variables().stream()
            .filter(
                variable ->
                    variable.name().equals(name.text())
                        || SourceName.of(variable.name()).matches(name.text()))
            .toList();
    if (named.size() != 1) {
      List<String> known =
          memory.variables().stream()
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
    Declaration variable = named.get(0);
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
    return values.isList() || values.items().get(0).text().matches("(?i).*@\\s*each\\b.*");
  }

  /** As {@link #expand}, for the elements of a buffer. */
  private List<Long> elements(CudaPlan.Values values, Type type, long count, Bindings bindings) {
    if (isList(values)) {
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
