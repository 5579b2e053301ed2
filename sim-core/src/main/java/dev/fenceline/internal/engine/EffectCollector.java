package dev.fenceline.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Footprint;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.ImageEditor;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.Long2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Gathers what the executions of a search, or of one simulated run, do to memory. */
public final class EffectCollector implements SearchResults.Listener {
  /** Past this many, the results of executions are not told apart. */
  public static final int MOST_VARIANTS = 64;

  private final List<Region> regions;
  private final Long2ObjectMap<Action.Access> cells = new Long2ObjectLinkedOpenHashMap<>();
  private final LongSet written = new LongOpenHashSet();
  private final LongSet strong = new LongOpenHashSet();
  private final BitSet read = new BitSet();

  /** For each distinct result, the last write of each cell. */
  private final Map<Map<Long, List<Object>>, List<Event>> variants = new LinkedHashMap<>();

  /** The cells in which the results that are not kept may differ from the first. */
  private final LongSet varying = new LongOpenHashSet();

  public EffectCollector(Program program) {
    regions = program.regions();
  }

  @Override
  public boolean wantsMemory() {
    return true;
  }

  @Override
  public void accessed(Event event) {
    Action.Access access = event.access();
    if (regions.get(access.region()).image() == null) {
      return;
    }
    cells.putIfAbsent(access.cell(), access);
    if (access.writes()) {
      written.add(access.cell());
    } else {
      read.set(access.region());
    }
    if (access.mode().order().isStrong() || access.mode().isVolatile()) {
      strong.add(access.cell());
    }
  }

  @Override
  public void finished(FinalState state) {
    List<List<Event>> choices =
        state.lastWrites().stream()
            .filter(writes -> cells.containsKey(writes.get(0).access().cell()))
            .toList();
    if (choices.stream().mapToDouble(List::size).reduce(1, (a, b) -> a * b) > MOST_VARIANTS) {
      choices.stream()
          .filter(writes -> writes.stream().map(EffectCollector::valueOf).distinct().count() > 1)
          .forEach(writes -> varying.add(writes.get(0).access().cell()));
      keep(choices.stream().map(writes -> writes.get(writes.size() - 1)).toList(), state, false);
    } else {
      Product.forEach(choices, picked -> keep(List.copyOf(picked), state, true));
    }
  }

  @Override
  public void restarted() {
    cells.clear();
    written.clear();
    strong.clear();
    variants.clear();
    varying.clear();
  }

  /** Whether {@link #variants} has every result that was seen, and none needs a mark. */
  public boolean isComplete() {
    return varying.isEmpty();
  }

  /** Each distinct result, given what the numbers of the threads mean. */
  public List<Effect> variants(Threads threads) {
    Footprint footprint =
        new Footprint(rangesOf(cells.keySet()), rangesOf(written), rangesOf(strong));
    Set<Long> differing = new HashSet<>();
    variants.keySet().forEach(values -> differing.addAll(differences(values)));
    return variants.values().stream()
        .map(writes -> effectOf(threads, writes, footprint, differing))
        .toList();
  }

  private void keep(List<Event> picked, FinalState state, boolean mayBeImpossible) {
    Map<Long, List<Object>> values = new HashMap<>();
    picked.forEach(write -> values.put(write.access().cell(), valueOf(write)));
    if (variants.containsKey(values)) {
      return;
    }
    if (variants.size() < MOST_VARIANTS && state.possible().test(picked)) {
      variants.put(values, picked);
    } else if (variants.size() == MOST_VARIANTS || !mayBeImpossible) {
      varying.addAll(differences(values));
    }
  }

  /** From the first result. */
  private List<Long> differences(Map<Long, List<Object>> values) {
    Map<Long, List<Object>> first = variants.keySet().stream().findFirst().orElse(Map.of());
    return Stream.concat(first.keySet().stream(), values.keySet().stream())
        .filter(cell -> !Objects.equals(first.get(cell), values.get(cell)))
        .toList();
  }

  private static List<Object> valueOf(Event write) {
    return List.of(write.value(), Optional.ofNullable(write.taint()));
  }

  private Effect effectOf(
      Threads threads, List<Event> writes, Footprint footprint, Set<Long> differing) {
    Map<Integer, ImageEditor> editors = new TreeMap<>();
    footprint.written().regions().stream()
        .forEach(region -> editors.put(region, requireNonNull(regions.get(region).image()).edit()));
    Map<Long, Site> sites = new TreeMap<>();
    for (Event write : writes) {
      Action.Access access = write.access();
      byte[] bytes =
          ByteBuffer.allocate(Long.BYTES)
              .order(ByteOrder.LITTLE_ENDIAN)
              .putLong(write.value())
              .array();
      requireNonNull(editors.get(access.region()))
          .write(access.offset(), bytes, 0, access.bytes())
          .mark(access.offset(), access.bytes(), write.taint());
      if (differing.contains(access.cell())) {
        sites.put(addressOf(access), threads.site(write.thread(), write.pc()));
      }
    }
    for (long cell : varying) {
      Action.Access access = cells.get(cell);
      requireNonNull(editors.get(access.region()))
          .mark(access.offset(), access.bytes(), Taint.Origin.ORDER);
    }
    Map<Integer, Image> after = new TreeMap<>();
    editors.forEach((region, editor) -> after.put(region, editor.build()));
    BitSet needed = (BitSet) read.clone();
    // A cell that only some executions write keeps its old contents in the others.
    needed.or(footprint.written().regions());
    return new Effect(footprint, needed, after, sites);
  }

  private Ranges rangesOf(LongSet some) {
    Ranges.Builder ranges = new Ranges.Builder();
    for (long cell : some) {
      Action.Access access = cells.get(cell);
      ranges.add(addressOf(access), addressOf(access) + access.bytes());
    }
    return ranges.build();
  }

  private static long addressOf(Action.Access access) {
    return Region.address(access.region(), access.offset());
  }
}
