package dev.fenceline.internal.interpreter.admission;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.model.StartConditions;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * The orders in which blocks can get their SMs, when they do not all fit.
 *
 * <p>In any run each block takes a slot that is new or that one block has left. So a search is
 * repeated for every way to say who follows whom, with a meeting that orders no memory from each
 * exit to the start that it allows. A run that leaves a block waiting for one slot while another is
 * free is no hang; some other order covers it.
 */
public final class Admissions {
  private Admissions() {}

  /**
   * Runs a search under each order, until it returns false or {@code enough} is true.
   *
   * @return whether every search was run and returned true
   */
  public static boolean forEach(
      Interpreter interpreter, BooleanSupplier search, BooleanSupplier enough) {
    List<SlotOrders> groups = groups(interpreter);
    HeldLaunches held = new HeldLaunches(interpreter.threads());
    while (forEach(interpreter, groups, held.current(), search, enough)) {
      if (!held.next()) {
        return true;
      } else if (enough.getAsBoolean()) {
        return false;
      }
    }
    return false;
  }

  private static boolean forEach(
      Interpreter interpreter,
      List<SlotOrders> groups,
      BitSet held,
      BooleanSupplier search,
      BooleanSupplier enough) {
    int[] picks = new int[groups.size()];
    while (true) {
      List<SlotOrders.Handover> handovers = new ArrayList<>();
      for (int i = 0; i < picks.length; i++) {
        handovers.addAll(groups.get(i).get(picks[i]).orElseThrow());
      }
      interpreter.meetings().admit(handovers, held);
      if (!search.getAsBoolean()) {
        return false;
      }
      // Early launches turn fastest, so that what goes wrong in them is found soon.
      int turned = 0;
      while (turned < picks.length && groups.get(turned).get(++picks[turned]).isEmpty()) {
        picks[turned++] = 0;
      }
      if (turned == picks.length || enough.getAsBoolean()) {
        return turned == picks.length;
      }
    }
  }

  /**
   * Whether some GPU would start a waiting block, given where the threads have stalled. A cluster
   * that does not fit may hold up the smaller ones behind it, and a launch is held back only while
   * its primary or another stream runs.
   */
  public static boolean leavesRoom(Threads threads, List<Stall> stalls) {
    Map<Integer, Set<Integer>> resident = new TreeMap<>();
    Map<Integer, Map<Integer, Set<Integer>>> queued = new TreeMap<>();
    Map<Integer, Integer> slots = new TreeMap<>();
    Set<Integer> held = new TreeSet<>();
    BitSet unfinished = new BitSet();
    for (Stall stall : stalls) {
      Threads.Place place = threads.place(stall.thread());
      SyncPoint meeting = stall.meeting();
      if (place.agent() == 0) {
        unfinished.set(place.launch());
      }
      if (SyncPoint.HELD_BACK.equals(meeting)) {
        held.add(place.launch());
      } else if (stall.awaits(SyncPoint.Kind.ADMISSION)) {
        slots.put(place.gpuId(), threads.program().slots(place.launch()));
        queued
            .computeIfAbsent(place.gpuId(), unused -> new TreeMap<>())
            .computeIfAbsent(place.clusterId(), unused -> new TreeSet<>())
            .add(place.blockId());
      } else if (place.agent() == 0
          && (meeting == null
              || meeting.kind() != SyncPoint.Kind.LAUNCH
              || meeting.endsPrimaryOf(threads, stall.thread()))) {
        resident.computeIfAbsent(place.gpuId(), unused -> new TreeSet<>()).add(place.blockId());
      }
    }
    return !held.stream()
            .allMatch(launch -> staysHeld(threads, launch, unfinished, resident.keySet()))
        || queued.entrySet().stream()
            .anyMatch(
                gpu -> {
                  int free =
                      requireNonNull(slots.get(gpu.getKey()))
                          - resident.getOrDefault(gpu.getKey(), Set.of()).size();
                  return gpu.getValue().values().stream()
                      .allMatch(cluster -> cluster.size() <= free);
                });
  }

  /**
   * Whether a blocked execution is no hang, since it has run a dependent launch whose start
   * condition is not met. One that changed nothing for the others counts only if no search holds it
   * back.
   */
  public static boolean startsTooEarly(Execution execution) {
    Threads threads = execution.threads();
    if (!threads.order().hasDependents()) {
      return false;
    }
    StartConditions starts = new StartConditions(execution, true);
    HeldLaunches held = new HeldLaunches(threads);
    return IntStream.range(0, execution.size())
        .filter(starts::rulesOut)
        .map(id -> threads.place(execution.event(id).thread()).launch())
        .anyMatch(launch -> !starts.isUnstarted(launch) || held.followsSpinner(launch));
  }

  private static boolean staysHeld(
      Threads threads, int launch, BitSet unfinished, Set<Integer> busyGpus) {
    Program program = threads.program();
    return unfinished.stream().anyMatch(other -> threads.order().isPrerequisite(other, launch))
        || (busyGpus.contains(program.launches().get(launch).gpu())
            && !program.grounds().holds(Assumption.CONCURRENT_STREAMS));
  }

  /** The sets of launches that compete for slots, each with orders of its own. */
  private static List<SlotOrders> groups(Interpreter interpreter) {
    Threads threads = interpreter.threads();
    List<List<Integer>> competing = threads.program().crowdedLaunches();
    if (competing.isEmpty()) {
      return List.of();
    }
    Map<Integer, Map<Integer, SlotOrders.Block>> blocks = new TreeMap<>();
    for (int thread = 0; thread < threads.count(); thread++) {
      Threads.Place place = threads.place(thread);
      if (place.agent() == 0) {
        blocks
            .computeIfAbsent(place.launch(), unused -> new TreeMap<>())
            .put(
                place.blockId(),
                new SlotOrders.Block(
                    place.blockId(), place.clusterId(), place.launch(), place.thread() + 1));
      }
    }
    return competing.stream()
        .map(
            launches ->
                new SlotOrders(
                    threads,
                    launches.stream()
                        .flatMap(launch -> blocks.getOrDefault(launch, Map.of()).values().stream())
                        .toList(),
                    interpreter.budget()))
        .toList();
  }
}
