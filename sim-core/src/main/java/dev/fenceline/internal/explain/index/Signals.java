package dev.fenceline.internal.explain.index;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.program.Instruction;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Tells the reads and writes by which threads signal from those that merely move data. */
public final class Signals {
  private final ExecutionIndex run;
  private final Execution execution;
  private final BitSet steers = new BitSet();
  private final Map<Integer, Boolean> polls = new HashMap<>();
  private final Map<Integer, IntList> readers = new HashMap<>();

  public Signals(ExecutionIndex run) {
    this.run = run;
    execution = run.execution();
    for (int id = 0; id < execution.size(); id++) {
      Event event = run.event(id);
      run.resolve(event.thread(), event.control()).forEach((int read) -> steers.set(read));
      run.resolve(event.thread(), event.address()).forEach((int read) -> steers.set(read));
      if (execution.source(id) >= 0) {
        readers.computeIfAbsent(execution.source(id), unused -> new IntArrayList()).add(id);
      }
    }
  }

  /** Whether an event is a read in a loop that waits for its value. */
  public boolean polls(int id) {
    return run.event(id).isRead()
        && polls.computeIfAbsent(
            run.step(id), unused -> run.loops(run.event(id).thread()).polls(run.event(id).pc()));
  }

  /** Whether a read's value decides what its thread does next. */
  public boolean steers(int read) {
    return steers.get(read) || polls(read);
  }

  /** Whether a read could be the receiving end of a signal. */
  public boolean listens(int read) {
    return MoralStrength.order(run.event(read)).isStrong() || steers(read);
  }

  /** Whether a read is a poll whose thread, as far as the execution goes, is still in its loop. */
  public boolean isStillWaiting(int read) {
    Event event = run.event(read);
    IntList own = execution.ofThread(event.thread());
    return polls(read)
        && run.loops(event.thread())
            .around(event.pc())
            .filter(
                loop ->
                    own.intStream()
                        .skip(event.index())
                        .allMatch(id -> loop.contains(run.event(id).pc())))
            .isPresent();
  }

  /** Whether a poll took a signal, and its thread has the same wait ahead of it for the next. */
  private boolean mayReadAgain(int read) {
    if (execution.source(read) < 0 || !polls(read) || isStillWaiting(read)) {
      return false;
    }
    Event event = run.event(read);
    List<Instruction> code = run.code(event.thread());
    int head = run.loops(event.thread()).around(event.pc()).orElseThrow().head();
    return IntStream.range(event.pc() + 1, code.size())
        .anyMatch(
            pc ->
                code.get(pc) instanceof Instruction.Branch branch
                    ? branch.destination() < head
                    : run.instruction(read).getClass().isInstance(code.get(pc))
                        && run.site(event.thread(), pc).equals(run.site(read)));
  }

  private boolean isMeantToAcquire(int read) {
    IntList step = run.eventsOfStep(read);
    int next = run.next(step.getInt(step.size() - 1));
    boolean fenced =
        next >= 0
            && run.event(next).action() instanceof Action.Fence fence
            && fence.order().acquires();
    return run.order(read).acquires() || (fenced && run.order(read).isStrong());
  }

  /** Whether some thread waits on the cell of an access. */
  public boolean isFlag(int access) {
    return execution.accesses(run.event(access).access().cell()).intStream().anyMatch(this::polls);
  }

  /** The reads that take a write, or take it on through atomics. */
  public IntList receivers(int write) {
    IntList reads = new IntArrayList(readers.getOrDefault(write, IntList.of()));
    for (int at = 0; at < reads.size(); at++) {
      int passedOn = execution.writeHalf(reads.getInt(at));
      if (passedOn >= 0 && passedOn != write) {
        reads.addAll(readers.getOrDefault(passedOn, IntList.of()));
      }
    }
    return reads;
  }

  /** The reads that seem meant for a write, but took an older one. */
  public IntList forestalled(int write) {
    IntList accesses = execution.accesses(run.event(write).access().cell());
    Map<Integer, Integer> lastReads = new HashMap<>();
    accesses
        .intStream()
        .filter(id -> run.event(id).isRead())
        .forEach(id -> lastReads.put(run.event(id).thread(), id));
    int turn = run.names().turn(run.event(write).thread());
    IntList reads = new IntArrayList();
    for (int read : accesses) {
      Event event = run.event(read);
      // An earlier wait with an older value belongs to an earlier round of the protocol.
      boolean meant =
          (lastReads.getOrDefault(event.thread(), -1) == read && !mayReadAgain(read))
              || event.value() == run.event(write).value();
      if (event.isRead()
          && meant
          && (polls(read) || isMeantToAcquire(read))
          && run.names().turn(event.thread()) == turn
          && run.co(execution.source(read), write)) {
        reads.add(read);
      }
    }
    return reads;
  }
}
