package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Footprint;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Region;
import it.unimi.dsi.fastutil.ints.Int2ObjectArrayMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import java.util.List;
import java.util.stream.Stream;

/** For each launch of a batch, the first and the last byte that it uses of each region. */
final class LaunchBounds {
  private static final class Span {
    long start = Long.MAX_VALUE;
    long end;
  }

  private record Spans(Int2ObjectMap<Span> read, Int2ObjectMap<Span> written) {}

  private final List<Spans> launches;

  LaunchBounds(int count) {
    launches =
        Stream.generate(() -> new Spans(new Int2ObjectArrayMap<>(), new Int2ObjectArrayMap<>()))
            .limit(count)
            .toList();
  }

  void add(int launch, Storage storage, long offset, long bytes, boolean writes) {
    if (storage.region.image() != null) {
      Spans own = launches.get(launch);
      Span span =
          (writes ? own.written : own.read).computeIfAbsent(storage.index, unused -> new Span());
      span.start = Math.min(span.start, offset);
      span.end = Math.max(span.end, offset + bytes);
    }
  }

  List<Footprint> footprints() {
    return launches.stream()
        .map(own -> Footprint.weak(rangesOf(own.read), rangesOf(own.written)))
        .toList();
  }

  private static Ranges rangesOf(Int2ObjectMap<Span> spans) {
    Ranges.Builder ranges = new Ranges.Builder();
    spans.forEach(
        (region, span) ->
            ranges.add(Region.address(region, span.start), Region.address(region, span.end)));
    return ranges.build();
  }
}
