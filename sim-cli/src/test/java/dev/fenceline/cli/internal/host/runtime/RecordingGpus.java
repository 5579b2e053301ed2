package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Gpus;
import dev.fenceline.cli.internal.host.work.RunEnded;
import dev.fenceline.cli.internal.host.work.Task;
import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** GPUs that run nothing, and remember what they were asked. */
public class RecordingGpus implements Gpus {
  public final List<Task> tasks = new ArrayList<>();
  public final List<Allocation> allocations = new ArrayList<>();
  final Set<Integer> blockedOn = new TreeSet<>();

  /** Why the run ended, if it did. */
  public String ending = "";

  boolean isReady = true;
  boolean isStrict;
  Machine machine = new Machine(1, 2, Occupancy.SMS, Machine.BY_OCCUPANCY);
  private final List<Set<Integer>> before = new ArrayList<>();
  private final Set<Integer> awaited = new TreeSet<>();

  /** The tasks that end before one starts, through the host too. */
  Set<Integer> before(int task) {
    return before.get(task);
  }

  Set<Integer> awaited() {
    return awaited;
  }

  private Set<Integer> closure(List<Ticket> tickets) {
    Set<Integer> all = new TreeSet<>();
    for (Ticket ticket : tickets) {
      all.add((int) ticket.number());
      all.addAll(before.get((int) ticket.number()));
    }
    return all;
  }

  private Allocation add(
      Allocation.Kind kind, int gpu, long address, long host, long bytes, String name, Site site) {
    allocations.add(new Allocation(kind, gpu, address, host, bytes, name, site));
    return allocations.get(allocations.size() - 1);
  }

  private long nextAddress(boolean onHost) {
    return (onHost ? 1L << 44 : 1L << 50) + ((long) allocations.size() << 34);
  }

  @Override
  public Machine machine() {
    return machine;
  }

  @Override
  public Optional<Allocation> allocate(
      Allocation.Kind kind, int gpu, long bytes, String name, Site site) {
    boolean onHost = kind != Allocation.Kind.DEVICE;
    return Optional.of(
        add(kind, gpu, nextAddress(onHost), onHost ? nextAddress(true) : 0, bytes, name, site));
  }

  @Override
  public Allocation register(int gpu, long hostAddress, long bytes, String name, Site site) {
    return add(Allocation.Kind.PINNED, gpu, nextAddress(false), hostAddress, bytes, name, site);
  }

  @Override
  public Allocation variable(PtxModule module, String name, int gpu) {
    return allocations.stream()
        .filter(one -> one.name().equals(name) && one.gpu() == gpu)
        .findFirst()
        .or(
            () ->
                allocate(
                    Allocation.Kind.DEVICE,
                    gpu,
                    module.variables().get(name).bytes(),
                    name,
                    Site.of("", 0, "")))
        .orElseThrow();
  }

  @Override
  public Allocation managedVariable(PtxModule module, String name) {
    return allocate(
            Allocation.Kind.MANAGED,
            0,
            module.variables().get(name).bytes(),
            name,
            Site.of("", 0, ""))
        .orElseThrow();
  }

  @Override
  public boolean holds(Assumption assumption) {
    return !isStrict;
  }

  @Override
  public Optional<Allocation> find(long address) {
    return allocations.stream()
        .filter(
            one ->
                one.holds(address, 1)
                    || (one.hostAddress() != 0
                        && one.holds(address - one.hostAddress() + one.address(), 1)))
        .findFirst();
  }

  @Override
  public void setPeerAccess(int from, int to, boolean enabled) {}

  @Override
  public long staticSharedBytes(PtxModule module, Routine kernel) {
    return 0;
  }

  @Override
  public Ticket submit(Task task) {
    Set<Integer> earlier = closure(task.after());
    earlier.addAll(awaited);
    before.add(earlier);
    tasks.add(task);
    return new Ticket(tasks.size() - 1);
  }

  @Override
  public void await(List<Ticket> tickets, String call, Site site) {
    awaited.addAll(closure(tickets));
  }

  @Override
  public void mayBlockOn(List<Ticket> tickets, String call, Site site) {
    blockedOn.addAll(closure(tickets));
  }

  @Override
  public boolean query(List<Ticket> tickets, String call, Site site) {
    await(isReady ? tickets : List.of(), call, site);
    return isReady;
  }

  /** Bytes that count up from 1. */
  @Override
  public byte[] download(Ticket task, String call, Site site) {
    byte[] bytes =
        new byte[(int) ((Work.Download) tasks.get((int) task.number()).work()).from().bytes()];
    for (int at = 0; at < bytes.length; at++) {
      bytes[at] = (byte) (at + 1);
    }
    return bytes;
  }

  @Override
  public void touch(long hostAddress, long bytes, boolean writes, Site site) {}

  @Override
  public RunEnded misuse(String what, Site site) {
    ending = "misuse: " + what;
    return new RunEnded();
  }

  @Override
  public RunEnded refuse(String why, Site site) {
    ending = "refused: " + why;
    return new RunEnded();
  }
}
