package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Says what a signal from one thread to another lacks if it is to carry earlier accesses along. */
final class SignalLinks {
  private final ExecutionIndex run;
  private final Causes causes;
  private final int write;
  private final int read;
  private final Scope needed;

  SignalLinks(ExecutionIndex run, Causes causes, int write, int read) {
    this.run = run;
    this.causes = causes;
    this.write = write;
    this.read = read;
    needed = run.distance(write, read);
  }

  /** Whether an access or fence is strong, at a scope that is wide enough. */
  static boolean covers(Event event, Scope needed) {
    return MoralStrength.order(event).isStrong() && MoralStrength.scope(event).includes(needed);
  }

  /** The first event that acquires for a read at a wide enough scope, or -1. */
  static int acquirePoint(ExecutionIndex run, int read, Scope needed) {
    return patternEnds(run, read, 0, Integer.MAX_VALUE)
        .filter(
            id -> run.event(id).index() >= run.event(read).index() && covers(run.event(id), needed))
        .findFirst()
        .orElse(-1);
  }

  /** Why two threads need the scope that they do. */
  static String apart(Scope needed) {
    return switch (needed) {
      case CTA -> "in one block";
      case CLUSTER -> "in different blocks of a cluster";
      case GPU -> "in different blocks";
      case SYS -> "not on one GPU";
    };
  }

  /**
   * The events, between two indexes of its thread, that release for a write or acquire for a read.
   */
  private static IntStream patternEnds(ExecutionIndex run, int access, int from, int to) {
    Event anchor = run.event(access);
    if (anchor.isRead() && anchor.access().role() == Action.Role.REDUCTION) {
      return IntStream.empty();
    }
    return run.execution()
        .ofThread(anchor.thread())
        .intStream()
        .filter(
            id -> {
              Event event = run.event(id);
              Order order = MoralStrength.order(event);
              return event.index() >= from
                  && event.index() <= to
                  && (anchor.isWrite() ? order.releases() : order.acquires())
                  && (!event.isAccess()
                      || (event.isWrite() == anchor.isWrite()
                          && MoralStrength.sameAddress(event.access(), anchor.access())));
            });
  }

  /** Checks the sending side, for a path that came into its thread at {@code entry}. */
  void release(int entry) {
    int head = widest(patternEnds(run, write, run.event(entry).index(), run.event(write).index()));
    String lead = run.who(write) + " signals through " + run.memory(write);
    if (!MoralStrength.order(run.event(write)).isStrong()) {
      plain(write, head, Order.RELEASE, lead + " with a plain store, which publishes nothing.");
    } else if (head < 0) {
      causes.strengthen(
          "No release: "
              + lead
              + " with a relaxed "
              + run.noun(write)
              + ", which does not publish what came before it."
              + misplacedRelease(entry),
          write,
          Order.RELEASE,
          needed);
    } else {
      scopes(write, head, "releases");
    }
  }

  /**
   * Checks the receiving side.
   *
   * @param resumes where the path goes on in that thread
   * @param exit the last event that it passes there
   */
  void acquire(int resumes, int exit) {
    int from = run.event(read).index();
    int point = widest(patternEnds(run, read, from, run.event(resumes).index()));
    if (point < 0) {
      point =
          widest(
              patternEnds(run, read, from, run.event(exit).index())
                  .filter(id -> !covers(run.event(id), needed)));
    }
    String lead = run.who(read) + " sees the signal in " + run.memory(read);
    if (run.event(read).access().role() == Action.Role.REDUCTION) {
      causes.strengthen(
          "A red cannot acquire: "
              + lead
              + " only with a red, which returns nothing and orders nothing after it.",
          read,
          Order.ACQUIRE,
          needed);
    } else if (!MoralStrength.order(run.event(read)).isStrong()) {
      plain(
          read, point, Order.ACQUIRE, lead + " with a plain load, which orders nothing after it.");
    } else if (point < 0) {
      causes.strengthen(
          "No acquire: "
              + lead
              + " with a relaxed "
              + run.noun(read)
              + ", which does not order what comes after it."
              + misplacedAcquire(),
          read,
          Order.ACQUIRE,
          needed);
    } else {
      scopes(read, point, "acquires");
    }
  }

  /** Checks each reads-from edge between the two ends, which atomics may have passed it along. */
  void observation() {
    int reader = read;
    for (int count = 0; reader >= 0 && count < run.execution().size(); count++) {
      int source = run.execution().source(reader);
      if (source < 0) {
        return;
      }
      likeness(run, causes, source, reader);
      if (source != write || reader != read) {
        Scope between = run.distance(source, reader);
        for (int end : List.of(source, reader)) {
          if (MoralStrength.order(run.event(end)).isStrong() && !covers(run.event(end), between)) {
            narrow(end, "passes the signal along", between, end == source ? reader : source);
          }
        }
      }
      reader = source == write ? -1 : run.execution().readHalf(source);
    }
  }

  /**
   * Checks that two accesses of a cell agree in size, address and proxy; returns whether they do.
   */
  static boolean likeness(ExecutionIndex run, Causes causes, int first, int second) {
    Action.Access a = run.event(first).access();
    Action.Access b = run.event(second).access();
    if (a.width() != b.width()) {
      causes.add(
          "Mixed sizes: "
              + run.the(first)
              + " is "
              + Words.count(a.width(), "byte")
              + " wide and "
              + run.the(second)
              + " is "
              + b.width()
              + ". Accesses synchronise only if they have the same address and size.",
          "Make this "
              + run.noun(second)
              + " "
              + Words.count(a.width(), "byte")
              + " wide, like the other.",
          second);
    } else if (a.region() != b.region() || a.mode().proxy() != b.mode().proxy()) {
      causes.add(
          "Different paths: "
              + run.the(first)
              + " and "
              + run.the(second)
              + " reach one location through different "
              + (a.region() != b.region() ? "addresses" : "proxies")
              + ", so they do not synchronise.",
          "Reach " + run.memory(first) + " here in the way that the other does.",
          second);
    } else {
      return true;
    }
    return false;
  }

  private void plain(int access, int end, Order order, String problem) {
    boolean fenced = end >= 0 && covers(run.event(end), needed);
    causes.show(end);
    causes.strengthen(
        "Plain access to a flag: "
            + problem
            + (fenced ? " A fence works only with a relaxed or volatile access." : ""),
        access,
        fenced ? Order.RELAXED : order,
        needed);
  }

  private void scopes(int access, int end, String verb) {
    int peer = access == write ? read : write;
    causes.show(end);
    if (!covers(run.event(end), needed)) {
      narrow(end, verb, needed, peer);
    }
    if (end != access && !covers(run.event(access), needed)) {
      narrow(access, access == write ? "signals" : "reads the signal", needed, peer);
    }
  }

  private void narrow(int id, String verb, Scope scope, int peer) {
    causes.strengthen(
        "Scope too narrow: "
            + run.who(id)
            + " "
            + verb
            + " at scope "
            + Words.of(MoralStrength.scope(run.event(id)))
            + " but needs "
            + Words.of(scope)
            + ", since it and "
            + run.who(peer)
            + " are "
            + apart(scope)
            + ".",
        id,
        Order.RELAXED,
        scope);
  }

  private String misplacedRelease(int entry) {
    int own = nearestFence(write, id -> run.event(id).thread() == run.event(write).thread());
    if (own >= 0) {
      boolean early = run.event(own).index() < run.event(entry).index();
      return " The fence at "
          + run.line(own)
          + " comes too "
          + (early ? "early" : "late")
          + ": it must stand between what is published and the signal.";
    }
    return foreignFence(write, "release and the " + run.noun(write));
  }

  private String misplacedAcquire() {
    int own = nearestFence(read, id -> run.event(id).thread() == run.event(read).thread());
    if (own >= 0) {
      return " The fence at "
          + run.line(own)
          + " comes too "
          + (run.event(own).precedes(run.event(read)) ? "early" : "late")
          + ": it must stand between the wait and what relies on it.";
    }
    return foreignFence(read, "acquire and the " + run.noun(read));
  }

  private String foreignFence(int access, String what) {
    int other = nearestFence(access, id -> run.distance(id, access) == Scope.CTA);
    return other < 0
        ? ""
        : " The fence at "
            + run.line(other)
            + " is run by "
            + run.who(other)
            + ", but the "
            + what
            + " must be in one thread.";
  }

  private int nearestFence(int access, IntPredicate where) {
    int fence =
        IntStream.range(0, run.execution().size())
            .filter(
                id ->
                    run.event(id).action() instanceof Action.Fence found
                        && (access == write ? found.order().releases() : found.order().acquires())
                        && where.test(id))
            .boxed()
            .min(
                Comparator.comparingInt(
                    id -> Math.abs(run.event(id).index() - run.event(access).index())))
            .orElse(-1);
    causes.show(fence);
    return fence;
  }

  private int widest(IntStream ends) {
    return ends.boxed()
        .max(Comparator.comparing(id -> MoralStrength.scope(run.event(id))))
        .orElse(-1);
  }
}
