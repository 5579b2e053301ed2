package dev.fenceline.internal.model;

import static dev.fenceline.internal.program.Machine.WARP;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.model.Orders.Edge;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Holds together the cells of an access that does not tear. */
public final class Indivisibility {
  /** The unit of an access that a warp's lanes make together. */
  public static final int LINE = 128;

  /** One indivisible access; {@code maker} and {@code turn} tell it from others of its bytes. */
  private record Whole(long unit, boolean writes, Object maker, int turn) {}

  private Indivisibility() {}

  /** The sets of co edges that, all present, would mean that some access tore. */
  public static List<List<Edge>> tears(Execution execution) {
    Map<Integer, IntList> wholeOf = wholes(execution);
    List<List<Edge>> tears = new ArrayList<>();
    wholeOf.forEach(
        (part, whole) -> {
          boolean writes = execution.event(part).isWrite();
          for (int write : writes ? execution.writesAt(part) : new int[] {execution.source(part)}) {
            IntList other = wholeOf.get(write);
            if (other == null
                || write == part
                || !MoralStrength.morallyStrong(
                    execution.threads(), execution.event(write), execution.event(part))) {
              continue;
            }
            for (int sibling : whole) {
              int counterpart = atCellOf(execution, other, sibling);
              if (sibling == part || counterpart < 0) {
                continue;
              }
              if (writes) {
                tears.add(List.of(new Edge(part, write), new Edge(counterpart, sibling)));
              } else if (execution.source(sibling) != counterpart
                  && execution.source(sibling) != Execution.NO_SOURCE) {
                tears.add(List.of(new Edge(execution.source(sibling), counterpart)));
              }
            }
          }
        });
    return tears;
  }

  /** Whether two events of different cells are in one unit and could be parts of one access. */
  public static boolean inOneUnit(Action.Access a, Action.Access b) {
    return a.unit() == b.unit() && a.cell() / a.unit() == b.cell() / b.unit();
  }

  /** Lanes access a line together when these are equal, and they are there for the same time. */
  public static Optional<Object> warpAndLine(Threads threads, Event access) {
    Threads.Place place = threads.place(access.thread());
    return access.access().unit() == LINE && place.agent() == 0
        ? Optional.of(
            List.of(
                place.blockId(), place.thread() / WARP, threads.site(access.thread(), access.pc())))
        : Optional.empty();
  }

  /** For each event that is part of a larger access, all the parts. */
  private static Map<Integer, IntList> wholes(Execution execution) {
    Map<Whole, IntList> wholes = new HashMap<>();
    Map<List<Object>, Integer> turns = new HashMap<>();
    Map<Integer, IntList> wholeOf = new LinkedHashMap<>();
    for (int id = 0; id < execution.size(); id++) {
      Event event = execution.event(id);
      if (!event.isAccess() || !event.access().spansCells()) {
        continue;
      }
      Action.Access access = event.access();
      long unit = access.cell() / access.unit() * access.unit();
      Whole whole = new Whole(unit, access.writes(), event.thread(), event.step());
      Optional<Object> maker = warpAndLine(execution.threads(), event);
      if (maker.isPresent()) {
        int turn =
            turns.merge(
                List.of(event.thread(), access.cell(), access.writes(), maker.get()),
                1,
                Integer::sum);
        whole = new Whole(unit, access.writes(), maker.get(), turn);
      }
      IntList parts = wholes.computeIfAbsent(whole, unused -> new IntArrayList());
      parts.add(id);
      wholeOf.put(id, parts);
    }
    return wholeOf;
  }

  private static int atCellOf(Execution execution, IntList parts, int access) {
    long cell = execution.event(access).access().cell();
    return parts
        .intStream()
        .filter(part -> execution.event(part).access().cell() == cell)
        .findFirst()
        .orElse(-1);
  }
}
