package dev.fenceline.ptx.internal.launch;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Adds the host's own steps to a scenario's launches: each waits for all that came before it. */
final class HostSteps {
  private HostSteps() {}

  /** A host thread that follows all of some launches, in the stream of the first. */
  static Launch afterAll(List<Launch> earlier, String name, Code code) {
    Map<List<Integer>, Integer> lastOfStream = new HashMap<>();
    for (int at = 0; at < earlier.size(); at++) {
      lastOfStream.put(streamOf(earlier.get(at)), at);
    }
    List<Integer> stream = earlier.isEmpty() ? List.of(0, 0) : streamOf(earlier.get(0));
    int round = earlier.stream().mapToInt(Launch::round).max().orElse(1);
    return new Launch(
            name,
            stream.get(0),
            stream.get(1),
            round,
            true,
            List.of(new Launch.Block(0, List.of(code))))
        .withOrder(lastOfStream.values().stream().sorted().toList(), false);
  }

  /**
   * Makes the first few launches end before any other starts. With several streams a host thread
   * joins them, so that each thread has one launch to wait for, and not one for each GPU.
   */
  static List<Launch> withSetup(List<Launch> launches, int setup, Site site) {
    if (setup == 0) {
      return launches;
    }
    List<Launch> all = new ArrayList<>(launches.subList(0, setup));
    if (launches.stream().map(HostSteps::streamOf).distinct().count() > 1) {
      all.add(afterAll(all, Launch.SETUP_END, new Code(List.of(), 0, pc -> site)));
    }
    int end = all.size() - 1;
    Set<List<Integer>> begun = new HashSet<>();
    for (Launch launch : launches.subList(setup, launches.size())) {
      List<Integer> after = new ArrayList<>();
      if (begun.add(streamOf(launch))) {
        after.add(end);
      }
      launch.after().stream()
          .filter(at -> at >= setup)
          .forEach(at -> after.add(at - setup + end + 1));
      all.add(launch.withOrder(after, launch.dependent()));
    }
    return all;
  }

  private static List<Integer> streamOf(Launch launch) {
    return List.of(launch.gpu(), launch.stream());
  }
}
