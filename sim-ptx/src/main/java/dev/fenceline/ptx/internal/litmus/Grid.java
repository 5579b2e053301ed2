package dev.fenceline.ptx.internal.litmus;

import dev.fenceline.internal.Suggestions;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.ptx.internal.litmus.LitmusParser.CoordinateContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.ThreadContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.ThreadsContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.Token;

/** A test's threads, and the CTAs, clusters and GPUs in which its header row puts them. */
final class Grid {
  /** Each thread may be a block of its own. */
  private static final int MOST_THREADS = Program.MAX_BLOCKS;

  private static final int HIGHEST = MOST_THREADS - 1;
  private static final int OWN_CLUSTER = -1;
  private static final List<String> LEVELS = List.of("cta", "cluster", "gpu");
  private static final Pattern THREAD = Pattern.compile("p?([0-9]{1,9})");

  private record Cta(int cluster, List<ThreadBuilder> threads) {}

  private final Source source;
  private final List<ThreadBuilder> threads = new ArrayList<>();
  private final Map<Integer, ThreadBuilder> byNumber = new HashMap<>();
  private final NavigableMap<Integer, NavigableMap<Integer, Cta>> gpus = new TreeMap<>();
  private final Map<Integer, Position> positions = new HashMap<>();

  /** Where a thread stands in the program's lists. */
  record Position(int launch, int block, int thread) {}

  Grid(Source source, ThreadsContext header) {
    this.source = source;
    header.thread().forEach(this::add);
    int launch = 0;
    for (NavigableMap<Integer, Cta> ctas : gpus.values()) {
      int block = 0;
      for (Cta cta : ctas.values()) {
        for (int thread = 0; thread < cta.threads().size(); thread++) {
          positions.put(cta.threads().get(thread).number(), new Position(launch, block, thread));
        }
        block++;
      }
      launch++;
    }
  }

  private void add(ThreadContext header) {
    ThreadBuilder thread = new ThreadBuilder(source, number(header.name));
    if (threads.size() == MOST_THREADS) {
      throw source.error(header.name, "the limit is 1,048,576 threads; use fewer");
    }
    if (byNumber.putIfAbsent(thread.number(), thread) != null) {
      throw source.error(
          header.name, "thread `%s` has two columns; give each its own number", thread.name());
    }
    Map<String, Integer> place = coordinates(header);
    Integer gpu = place.get("gpu");
    Integer number = place.get("cta");
    if (gpu == null || number == null) {
      throw source.error(
          header.name,
          "thread `%1$s` needs a CTA and a GPU; write `%1$s@cta 0,gpu 0`",
          thread.name());
    }
    int cluster = place.getOrDefault("cluster", OWN_CLUSTER);
    Cta cta =
        gpus.computeIfAbsent(gpu, unused -> new TreeMap<>())
            .computeIfAbsent(number, unused -> new Cta(cluster, new ArrayList<>()));
    if (cta.cluster() != cluster) {
      throw source.error(
          header.name,
          "`%s` and `%s` share CTA %d but not its cluster; CTAs are numbered within a GPU, so change one number",
          cta.threads().get(0).name(),
          thread.name(),
          number);
    }
    cta.threads().add(thread);
    threads.add(thread);
  }

  private Map<String, Integer> coordinates(ThreadContext header) {
    Map<String, Integer> place = new HashMap<>();
    for (CoordinateContext coordinate : header.coordinate()) {
      Token word = coordinate.getStart();
      String level = Source.lowerCase(word);
      if (!LEVELS.contains(level) || coordinate.NUMBER() == null) {
        throw source.error(
            word,
            "expected `cta`, `cluster` or `gpu`, a space and a number, not %s%s",
            Source.quote(source.text(coordinate)),
            LEVELS.contains(level) ? "; add the number" : Suggestions.didYouMean(level, LEVELS));
      }
      Token number = coordinate.getStop();
      if (place.put(level, source.inRange(number, source.number(number), level, 0, HIGHEST))
          != null) {
        throw source.error(word, "`%s` is given twice; remove one", level);
      }
    }
    return place;
  }

  private int number(Token name) {
    Matcher matcher = THREAD.matcher(Source.lowerCase(name));
    if (!matcher.matches()) {
      throw source.error(
          name, "%s is not a thread's name; use `P0`, `P1` and so on", Source.quote(name));
    }
    return Integer.parseInt(matcher.group(1));
  }

  /** In the order of their columns. */
  List<ThreadBuilder> threads() {
    return threads;
  }

  ThreadBuilder thread(Token name) {
    ThreadBuilder thread = byNumber.get(number(name));
    if (thread == null) {
      throw source.error(
          name,
          "there is no thread `P%d`; the header row runs from `%s` to `%s`",
          number(name),
          threads.get(0).name(),
          threads.get(threads.size() - 1).name());
    }
    return thread;
  }

  Position position(ThreadBuilder thread) {
    return Objects.requireNonNull(positions.get(thread.number()));
  }

  Machine machine() {
    return new Machine(1, gpus.lastKey() + 1);
  }

  /** One launch for each GPU that has threads. Call it once every row is decoded. */
  List<Launch> launches(String name) {
    List<Launch> launches = new ArrayList<>();
    gpus.forEach(
        (gpu, ctas) -> {
          List<Launch.Block> blocks = new ArrayList<>();
          Map<Integer, Integer> firstBlocks = new HashMap<>();
          for (Cta cta : ctas.values()) {
            Barriers.lower(source, cta.threads());
            int cluster =
                cta.cluster() == OWN_CLUSTER
                    ? blocks.size()
                    : firstBlocks.computeIfAbsent(cta.cluster(), unused -> blocks.size());
            blocks.add(
                new Launch.Block(
                    cluster, cta.threads().stream().map(ThreadBuilder::build).toList()));
          }
          launches.add(new Launch(name, gpu, 0, 1, false, List.copyOf(blocks)));
        });
    return launches;
  }
}
