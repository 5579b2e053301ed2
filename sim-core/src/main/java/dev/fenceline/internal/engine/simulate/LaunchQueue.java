package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.LaunchOrder;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Decides when launches start. One is ready when its predecessors have ended and its primary has
 * triggered. A hunt holds some back for as long as their primary, or another stream of their GPU,
 * runs.
 */
final class LaunchQueue {
  /** Starts a launch at a time. */
  interface Starter {
    void start(int launch, long time);
  }

  private final World world;
  private final List<Launch> launches;
  private final LaunchOrder order;
  private final Starter starter;

  /** By launch, how many things it still waits for, and when the last of the others came. */
  private final int[] awaited;

  private final long[] readyAt;
  private final BitSet running = new BitSet();
  private final BitSet mayOverlap = new BitSet();
  private final List<Integer> held = new ArrayList<>();

  LaunchQueue(World world, Starter starter) {
    this.world = world;
    this.starter = starter;
    launches = world.layout.program.launches();
    order = world.layout.threads.order();
    awaited = new int[launches.size()];
    readyAt = new long[launches.size()];
    for (int launch = 0; launch < awaited.length; launch++) {
      boolean dependent = order.primary(launch) >= 0;
      awaited[launch] = order.predecessors(launch).size() + (dependent ? 1 : 0);
      mayOverlap.set(launch, dependent);
    }
    if (world.schedule.hunts() && Goal.of(world.layout.program).hasLaunches()) {
      order.competing().stream()
          .filter(group -> group.size() > 1)
          .forEach(group -> group.forEach(mayOverlap::set));
    }
  }

  void begin() {
    for (int launch = 0; launch < awaited.length; launch++) {
      if (awaited[launch] == 0 && !launches.get(launch).blocks().isEmpty()) {
        ready(launch, 0);
      }
    }
  }

  void triggered(int launch, long time) {
    if (order.dependent(launch) >= 0) {
      countDown(order.dependent(launch), time);
    }
  }

  void ended(int launch, long time) {
    running.clear(launch);
    order.followers(launch).forEach(follower -> countDown(follower, time));
    List<Integer> waiting = List.copyOf(held);
    held.clear();
    waiting.forEach(other -> startUnlessBusy(other, time));
  }

  /** The launches that are held back now. */
  List<Integer> held() {
    return held.stream().sorted().toList();
  }

  private void countDown(int launch, long time) {
    readyAt[launch] = Math.max(readyAt[launch], time);
    if (--awaited[launch] == 0) {
      ready(launch, readyAt[launch] + Timing.NS * world.hardware.launchNs());
    }
  }

  private void ready(int launch, long time) {
    long wait =
        mayOverlap.get(launch)
            ? world.delays.of(Delay.Kind.HELD_LAUNCH, world.layout.firstThread(launch))
            : 0;
    if (wait == 0) {
      start(launch, time);
    } else {
      // The pause lets the other streams go first.
      world.agenda.at(time + wait, () -> startUnlessBusy(launch, time + wait));
    }
  }

  private void startUnlessBusy(int launch, long time) {
    if (running.stream().anyMatch(other -> holdsBack(other, launch))) {
      held.add(launch);
    } else {
      start(launch, time);
    }
  }

  private boolean holdsBack(int other, int launch) {
    return order.isPrerequisite(other, launch)
        || (!launches.get(other).host()
            && launches.get(other).gpu() == launches.get(launch).gpu()
            && !world.layout.threads.holds(Assumption.CONCURRENT_STREAMS));
  }

  private void start(int launch, long time) {
    running.set(launch);
    starter.start(launch, time);
  }
}
