package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A GPU may hold a launch back while one of another stream runs. That can hang only if one of its
 * streams waits for some other stream, on any GPU, and a second one is waited for.
 */
final class StreamWaits {
  /** A stream of a GPU. */
  record Stream(int gpu, int number) {
    static Stream of(Launch launch) {
      return new Stream(launch.gpu(), launch.stream());
    }
  }

  /** A stream that waits, and one of the same GPU that is waited for. */
  record Conflict(Stream waiting, Stream awaited, Position at) {}

  private final Program program;
  private final Map<Stream, Position> waiting = new LinkedHashMap<>();
  private final Set<Stream> awaited = new HashSet<>();
  private final Map<Integer, Set<Integer>> kernelStreams = new TreeMap<>();

  StreamWaits(Program program) {
    this.program = program;
    program.launches().stream()
        .filter(launch -> !launch.host())
        .forEach(
            launch ->
                kernelStreams
                    .computeIfAbsent(launch.gpu(), unused -> new TreeSet<>())
                    .add(launch.stream()));
    kernelStreams.values().removeIf(streams -> streams.size() < 2);
  }

  /** Hears that a launch has waited for a write of another. */
  void add(int reader, int writer, Position wait) {
    if (kernelStreams.isEmpty()) {
      return;
    }
    Launch from = program.launches().get(reader);
    Stream to = Stream.of(program.launches().get(writer));
    if (!from.isHarness() && !Stream.of(from).equals(to)) {
      awaited.add(to);
      if (!from.host()) {
        waiting.putIfAbsent(Stream.of(from), wait);
      }
    }
  }

  /**
   * After a whole run, one for each GPU that has any. Neighbours pick theirs from opposite ends.
   */
  List<Conflict> conflicts() {
    List<Conflict> conflicts =
        kernelStreams.keySet().stream().flatMap(gpu -> conflictOn(gpu).stream()).toList();
    return conflicts.isEmpty() || program.grounds().holds(Assumption.CONCURRENT_STREAMS)
        ? List.of()
        : conflicts;
  }

  private Optional<Conflict> conflictOn(int gpu) {
    List<Stream> own =
        kernelStreams.getOrDefault(gpu, Set.of()).stream()
            .map(number -> new Stream(gpu, number))
            .toList();
    Conflict found = null;
    for (Stream first : own) {
      Position wait = waiting.get(first);
      for (Stream second : own) {
        if (wait != null
            && !first.equals(second)
            && awaited.contains(second)
            && (found == null || gpu % 2 == 1)) {
          found = new Conflict(first, second, wait);
        }
      }
    }
    return Optional.ofNullable(found);
  }
}
