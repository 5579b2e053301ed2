package dev.fenceline.internal.verify;

import dev.fenceline.internal.engine.InconclusiveReasons;
import dev.fenceline.internal.engine.simulate.Campaign;
import dev.fenceline.internal.engine.simulate.Caveat;
import dev.fenceline.internal.engine.simulate.Delay;
import dev.fenceline.internal.explain.index.Names;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Words for the caveats and delays of simulated runs. */
final class SampleText {
  private SampleText() {}

  static List<String> caveats(Campaign campaign) {
    return Stream.concat(
            campaign.first().threads().warnings().stream(),
            campaign.caveats().stream().map(SampleText::caveat))
        .distinct()
        .toList();
  }

  private static String caveat(Caveat caveat) {
    return (caveat.site() == null ? "" : line(caveat.site()) + ": ")
        + switch (caveat.reason()) {
          case SURPLUS_ARRIVAL -> InconclusiveReasons.SURPLUS_ARRIVAL;
          case ACCEPTED_MISUSE -> InconclusiveReasons.ACCEPTED_MISUSE;
          case NEVER_FINISHED -> InconclusiveReasons.NEVER_FINISHED;
          case ENDLESS_LOOP -> "this loop had not ended after a million iterations";
          case GAVE_UP ->
              "this acts on an unknown value, or does what is not modelled; `check` says which";
          case OUT_OF_TIME ->
              "time ran out; try a longer --timeout, fewer --runs, or a smaller size with --set";
          case REJECTED ->
              "the axioms reject the run with seed "
                  + caveat.seed()
                  + ", so its findings are not shown; try `check` at a smaller size";
          case BARRIER_REUSE ->
              "this barrier may be used again before its last use is complete; try `check` at a smaller size";
          case UNCONFIRMED ->
              "a finding rests on the simulator's own clocks: the run is too large for the axioms to confirm and explain it; try a smaller size with --set";
        };
  }

  static String delay(Threads threads, Delay delay) {
    String by = " by " + delay.lengthNs() + " ns";
    String who = new Names(threads).thread(delay.thread());
    Supplier<String> line = () -> line(threads.site(delay.thread(), delay.pc()));
    return switch (delay.kind()) {
      case LATE_LAUNCH -> "the launch of " + block(threads, delay.thread()) + " is delayed" + by;
      case HELD_LAUNCH ->
          "the launch of " + block(threads, delay.thread()) + " is held back while another runs";
      case LATE_BLOCK -> block(threads, delay.thread()) + " is delayed" + by;
      case LATE_AGENT -> who + " is delayed" + by;
      case LATE_WAIT -> block(threads, delay.thread()) + " is held up at " + line.get() + by;
      case STRAGGLER -> who + " runs slowly";
      case PAUSE -> who + " is held up at " + line.get() + by;
      case LATE_STORE -> "the store of " + who + " at " + line.get() + " is delayed" + by;
      case STALE_LOAD ->
          "the load of " + who + " at " + line.get() + " takes the oldest value allowed";
      case OVERTAKEN_LOAD ->
          "the load of "
              + who
              + " at "
              + line.get()
              + " is overtaken by a later write through another proxy";
      case LATE_LOAD ->
          "the load of " + who + " at " + line.get() + " completes after later instructions";
    };
  }

  /** The name of a thread's block. */
  static String block(Threads threads, int thread) {
    Program program = threads.program();
    if (!Goal.of(program).hasLaunches()) {
      return "the block of " + new Names(threads).thread(thread);
    }
    Threads.Place place = threads.place(thread);
    Launch launch = threads.launchOf(thread);
    List<String> details = new ArrayList<>();
    if (program.launches().stream().anyMatch(other -> !other.name().equals(launch.name()))) {
      details.add("launch " + launch.name());
    }
    if (launch.round() > 1) {
      details.add("repeat " + launch.round());
    }
    return "GPU "
        + launch.gpu()
        + " block "
        + place.block()
        + (details.isEmpty() ? "" : " (" + String.join(", ", details) + ")");
  }

  static String line(Site site) {
    return site.file() + ":" + site.line();
  }
}
