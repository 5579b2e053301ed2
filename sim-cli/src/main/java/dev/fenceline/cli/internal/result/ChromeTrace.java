package dev.fenceline.cli.internal.result;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Writes a run in Chrome's trace event format: a process for each GPU, and a track for each block.
 * The launches of a stream follow one another, so they share their tracks.
 */
public final class ChromeTrace implements TraceListener {
  private record Lane(int gpu, int stream, boolean host, int block) {}

  private record Slice(Lane lane, String kind, String name, long start, long end) {}

  private record Arrow(Slice signal, Slice seen, String flag) {}

  private static final Comparator<Lane> LANE_ORDER =
      Comparator.comparingInt(Lane::gpu)
          .thenComparingInt(Lane::stream)
          .thenComparing(Lane::host)
          .thenComparingInt(Lane::block);
  private static final String FENCE = "fence";

  private final Program program;
  private final Map<Lane, Integer> lanes = new TreeMap<>(LANE_ORDER);
  private final Map<Lane, NavigableSet<Long>> edges = new HashMap<>();
  private final List<Slice> slices = new ArrayList<>();
  private final List<Slice> fences = new ArrayList<>();
  private final List<Slice> agents = new ArrayList<>();
  private final List<Arrow> arrows = new ArrayList<>();

  public ChromeTrace(Program program) {
    this.program = program;
  }

  @Override
  public void span(Track track, Activity activity, long startNs, long endNs) {
    Launch launch = program.launches().get(track.launch());
    String name =
        switch (activity) {
          case QUEUED -> "waiting for an SM";
          case RESIDENT -> launch.name() + " (repeat " + launch.round() + ")";
          case WAIT -> "wait";
          case FENCE -> FENCE;
          case AGENT -> "asynchronous work of block " + track.block();
        };
    Slice slice = new Slice(lane(track), Words.of(activity), name, startNs, endNs);
    switch (activity) {
      case AGENT -> agents.add(slice);
      case FENCE -> fences.add(slice);
      default -> {
        slices.add(slice);
        edges
            .computeIfAbsent(slice.lane(), unused -> new TreeSet<>())
            .addAll(List.of(startNs, endNs));
      }
    }
  }

  /** An arrow joins slices, so each of its ends gets one of a nanosecond. */
  @Override
  public void arrow(Track from, long sentNs, Track to, long seenNs, String flag) {
    arrows.add(
        new Arrow(
            new Slice(lane(from), "signal", "signal", sentNs, sentNs + 1),
            new Slice(lane(to), "signal", "seen", seenNs, seenNs + 1),
            flag));
  }

  private Lane lane(Track track) {
    Launch launch = program.launches().get(track.launch());
    Lane lane = new Lane(launch.gpu(), launch.stream(), launch.host(), track.block());
    lanes.put(lane, 0);
    return lane;
  }

  /** The file, once the run is over. */
  public String text() {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = new JsonFactory().createGenerator(text)) {
      json.writeStartObject();
      json.writeStringField("displayTimeUnit", "ns");
      json.writeArrayFieldStart("traceEvents");
      writeNames(json);
      for (Slice slice : nested()) {
        start(json, "X", slice.lane(), slice.kind(), slice.name(), slice.start());
        json.writeNumberField("dur", microseconds(slice.end() - slice.start()));
        end(json);
      }
      int id = 0;
      for (Slice agent : agents) {
        writePair(
            json,
            "b",
            "e",
            agent,
            new Slice(agent.lane(), agent.kind(), agent.name(), agent.end(), agent.end()),
            agent.name(),
            ++id);
      }
      for (Arrow arrow : arrows) {
        writePair(json, "s", "f", arrow.signal(), arrow.seen(), arrow.flag(), ++id);
      }
      json.writeEndArray();
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text + "\n";
  }

  /** The slices of a track must nest, so a fence is cut where a wait starts or ends. */
  private List<Slice> nested() {
    List<Slice> all = new ArrayList<>(slices);
    for (Slice fence : fences) {
      NavigableSet<Long> cuts = edges.getOrDefault(fence.lane(), Collections.emptyNavigableSet());
      for (long from = fence.start(); from < fence.end(); ) {
        long to = Math.min(fence.end(), Objects.requireNonNullElse(cuts.higher(from), fence.end()));
        all.add(new Slice(fence.lane(), FENCE, FENCE, from, to));
        from = to;
      }
    }
    arrows.stream()
        .flatMap(arrow -> Stream.of(arrow.signal(), arrow.seen()))
        .distinct()
        .forEach(all::add);
    all.sort(Comparator.comparingLong(Slice::start).thenComparingLong(slice -> -slice.end()));
    return all;
  }

  private void writeNames(JsonGenerator json) throws IOException {
    int count = 0;
    int gpu = -1;
    for (Map.Entry<Lane, Integer> entry : lanes.entrySet()) {
      Lane lane = entry.getKey();
      // Viewers take a thread whose id is its process's for the main one, and 0 for the idle one.
      entry.setValue(program.machine().gpus() + ++count);
      if (lane.gpu() != gpu) {
        gpu = lane.gpu();
        writeName(json, lane, "process_name", "GPU " + gpu);
      }
      writeName(
          json,
          lane,
          "thread_name",
          (lane.stream() == 0 ? "" : "stream " + lane.stream() + " ")
              + (lane.host() ? "host" : "block " + lane.block()));
    }
  }

  private void writeName(JsonGenerator json, Lane lane, String what, String name)
      throws IOException {
    start(json, "M", lane, "name", what, 0);
    json.writeObjectFieldStart("args");
    json.writeStringField("name", name);
    json.writeEndObject();
    end(json);
  }

  private void writePair(
      JsonGenerator json, String opens, String closes, Slice from, Slice to, String name, int id)
      throws IOException {
    start(json, opens, from.lane(), from.kind(), name, from.start());
    json.writeNumberField("id", id);
    end(json);
    start(json, closes, to.lane(), to.kind(), name, to.start());
    json.writeNumberField("id", id);
    if (closes.equals("f")) {
      // Without this, an arrow would point at the next slice and not at the one around it.
      json.writeStringField("bp", "e");
    }
    end(json);
  }

  private void start(JsonGenerator json, String phase, Lane lane, String kind, String name, long ns)
      throws IOException {
    json.writeStartObject();
    json.writeStringField("ph", phase);
    json.writeStringField("cat", kind);
    json.writeStringField("name", name);
    json.writeNumberField("pid", lane.gpu() + 1);
    json.writeNumberField("tid", requireNonNull(lanes.get(lane)));
    json.writeNumberField("ts", microseconds(ns));
  }

  private static void end(JsonGenerator json) throws IOException {
    json.writeEndObject();
    json.writeRaw('\n');
  }

  private static BigDecimal microseconds(long ns) {
    return BigDecimal.valueOf(ns, 3);
  }
}
