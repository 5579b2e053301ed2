package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Task;
import dev.fenceline.cli.internal.host.work.Work;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Gives each task a chain and a past, and knows what the host has waited for. */
final class TaskOrder {
  private record Chain(int gpu, long length) {}

  /** What outlasts a task. */
  private record Place(int chain, long turn, Past start, Past end) {}

  private final List<Chain> chains = new ArrayList<>();

  /** By ticket, the tasks that the host has not waited for. */
  private final Map<Long, Place> open = new HashMap<>();

  private Past host = Past.NONE;
  private long tickets;

  /** What the host has waited for. */
  Past host() {
    return host;
  }

  Past all() {
    return open.values().stream().map(Place::end).reduce(host, Past::join);
  }

  Queued add(Task task, BitSet reaches) {
    Past start = endOf(task.after());
    if (task.work() instanceof Work.Free free && !free.inStream()) {
      return new Queued(task, ++tickets, Queued.NO_CHAIN, 1, start, start, reaches);
    }
    Task.Ticket ticket = task.dependsOn();
    Place primary = ticket == null ? null : open.get(ticket.number());
    start = primary == null ? start : start.join(primary.start());
    Past before = primary == null ? start : start.join(primary.end());
    int chain =
        primary != null && chains.get(primary.chain()).length() == primary.turn()
            ? primary.chain()
            : chainAfter(start, task.gpu());
    long turn = chains.get(chain).length() + 1;
    chains.set(chain, new Chain(task.gpu(), turn));
    Past end = before.with(chain, turn);
    open.put(++tickets, new Place(chain, turn, start, end));
    return new Queued(task, tickets, chain, turn, start, end, reaches);
  }

  /** Some tasks, all that they follow, and all that the host has waited for. */
  Past endOf(List<Task.Ticket> tasks) {
    Past all = host;
    for (Task.Ticket ticket : tasks) {
      Place place = open.get(ticket.number());
      all = place == null ? all : all.join(place.end());
    }
    return all;
  }

  boolean hostFollows(List<Task.Ticket> tasks) {
    return tasks.stream().noneMatch(ticket -> open.containsKey(ticket.number()));
  }

  void follow(Past past) {
    host = host.join(past);
    open.values().removeIf(place -> host.of(place.chain()) >= place.turn());
  }

  /** One that is still busy goes first, so that a stream's tasks stay in one chain. */
  private int chainAfter(Past start, int gpu) {
    int idle = -1;
    for (int chain = 0; chain < chains.size(); chain++) {
      Chain own = chains.get(chain);
      if (own.gpu() == gpu && start.of(chain) == own.length()) {
        if (host.of(chain) < own.length()) {
          return chain;
        }
        idle = idle < 0 ? chain : idle;
      }
    }
    if (idle < 0) {
      chains.add(new Chain(gpu, 0));
    }
    return idle < 0 ? chains.size() - 1 : idle;
  }
}
