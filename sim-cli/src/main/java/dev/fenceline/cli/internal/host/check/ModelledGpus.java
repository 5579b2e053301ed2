package dev.fenceline.cli.internal.host.check;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Gpus;
import dev.fenceline.cli.internal.host.work.HostMemory;
import dev.fenceline.cli.internal.host.work.HostProgram;
import dev.fenceline.cli.internal.host.work.RunEnded;
import dev.fenceline.cli.internal.host.work.Task;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import it.unimi.dsi.fastutil.HashCommon;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** The GPUs as one run of the host sees them. */
final class ModelledGpus implements Gpus {
  /** An H100's. */
  private static final long DEVICE_BYTES = 80L << 30;

  /** A host that asks so often about work which cannot end yet is taken to wait for it. */
  private static final int MOST_VAIN_QUERIES = 100;

  private final ProgramCheck check;
  private final HostMemory host;
  private final GpuMemory memory = new GpuMemory();
  private final Variables variables = new Variables(memory);
  private final TaskOrder order = new TaskOrder();
  private final Observations observations;
  private final Backlog backlog;
  private final HostPages pages;
  private final List<BitSet> reaches = new ArrayList<>();
  private final Map<Task.Ticket, Queued> downloads = new HashMap<>();

  /** How often each query has been answered with no since the last task. */
  private final Map<List<Task.Ticket>, Integer> refusedQueries = new HashMap<>();

  private final Random random;
  private long launches;

  /** Of all the tasks so far. */
  private long digest;

  private Diagnosis.@Nullable Party lastRead;

  ModelledGpus(ProgramCheck check, HostMemory host) {
    this.check = check;
    this.host = host;
    observations = new Observations(check);
    backlog = new Backlog(check, memory, order, new BatchRunner(check, memory, variables));
    pages =
        new HostPages(
            check,
            host,
            backlog,
            order,
            observations,
            (work, site) -> queue(new Task(work, 0, List.of(), null, HostPages.HOST, site)));
    for (int gpu = 0; gpu < check.machine.gpus(); gpu++) {
      reaches.add(new BitSet());
      reaches.get(gpu).set(gpu);
    }
    random = new Random(check.schedule == null ? 0 : check.schedule.seed());
  }

  @Override
  public Machine machine() {
    return check.machine;
  }

  @Override
  public boolean holds(Assumption assumption) {
    return check.findings.holds(assumption);
  }

  @Override
  public Optional<Allocation> allocate(
      Allocation.Kind kind, int gpu, long bytes, String name, Site site) {
    log(site, bytes);
    if (bytes < 0 || bytes > DEVICE_BYTES) {
      return Optional.empty();
    }
    requireRoom(kind, bytes, site);
    if (kind == Allocation.Kind.DEVICE) {
      return Optional.of(
          memory.onDevice(gpu, Region.Space.GLOBAL, Image.unwritten(bytes), name, site).allocation);
    }
    Allocation allocation = mapped(memory.onHost(kind, gpu, Image.unwritten(bytes), name, site));
    Garbage.fill(host, allocation);
    return Optional.of(allocation);
  }

  @Override
  public Allocation register(int gpu, long hostAddress, long bytes, String name, Site site) {
    log(site, bytes);
    requireRoom(Allocation.Kind.DEVICE, bytes, site);
    Slot slot = memory.registered(gpu, hostAddress, bytes, name, site);
    pages.watch(slot);
    return slot.allocation;
  }

  @Override
  public Allocation variable(PtxModule module, String name, int gpu) {
    return variables.of(module, requireNonNull(module.variables().get(name)), gpu).allocation;
  }

  @Override
  public Allocation managedVariable(PtxModule module, String name) {
    requireRoom(Allocation.Kind.MANAGED, 0, Site.of(module.file(), 1, ""));
    Slot slot = variables.managed(module, requireNonNull(module.variables().get(name)));
    Allocation allocation = mapped(slot);
    host.write(
        allocation.hostAddress(),
        observations.deliver(
            slot.image, 0, (int) allocation.bytes(), HostPages.HOST, allocation.site()));
    return allocation;
  }

  @Override
  public Optional<Allocation> find(long address) {
    return memory.find(address).map(slot -> slot.allocation);
  }

  @Override
  public void setPeerAccess(int from, int to, boolean enabled) {
    BitSet changed = (BitSet) reaches.get(from).clone();
    changed.set(to, enabled || from == to);
    reaches.set(from, changed);
  }

  @Override
  public long staticSharedBytes(PtxModule module, Routine kernel) {
    return check.kernels.staticSharedBytes(module, kernel);
  }

  @Override
  public Task.Ticket submit(Task task) {
    refusedQueries.clear();
    pages.close();
    Queued queued = queue(task);
    Task.Ticket ticket = new Task.Ticket(queued.number);
    if (task.work() instanceof Work.Kernel launch) {
      variables.load(launch.module(), task.gpu());
      check.findings.launched(launch, ++launches);
    } else {
      requireValid(queued);
    }
    if (task.work() instanceof Work.Download) {
      downloads.put(ticket, queued);
    } else if (task.work() instanceof Work.Allocate allocate) {
      memory.at(allocate.allocation().address()).allocatedBy = queued;
    } else if (task.work() instanceof Work.Free free) {
      Slot slot = memory.at(free.allocation().address());
      slot.freedBy = queued;
      if (slot.isOnHost()) {
        backlog.drain(queued.start);
        pages.release(slot, task.site());
      }
    }
    backlog.add(queued);
    return ticket;
  }

  @Override
  public void await(List<Task.Ticket> tasks, String call, Site site) {
    mayBlockOn(tasks, call, site);
    order.follow(order.endOf(tasks));
    backlog.retire();
  }

  @Override
  public void mayBlockOn(List<Task.Ticket> tasks, String call, Site site) {
    log(site, tasks);
    try {
      backlog.drain(order.endOf(tasks));
    } catch (RunEnded ended) {
      check.findings.noteOnHang(
          "the host may block in %s at %s until that has ended, so work that it would queue later cannot help"
              .formatted(call, Words.line(site)));
      throw ended;
    }
  }

  @Override
  public boolean query(List<Task.Ticket> tasks, String call, Site site) {
    log(site, tasks);
    if (order.hostFollows(tasks)) {
      return true;
    }
    backlog.drain(order.host());
    int refusals = refusedQueries.getOrDefault(tasks, 0);
    boolean ready;
    if (!backlog.hasRun(order.endOf(tasks)) && refusals < MOST_VAIN_QUERIES) {
      ready = false;
    } else if (refusals > 0) {
      if (!holds(Assumption.REPEATED_QUERY)) {
        check.findings.doubt(
            "the query at " + Words.line(site) + " can be repeated any number of times");
      }
      ready = true;
      check.decisions.waited();
    } else if (check.schedule == null) {
      long state =
          HashCommon.mix(digest + Objects.hash(site, order.endOf(tasks).digest()))
              + order.host().digest();
      ready = check.decisions.isReady(check.calls.size(), state, site);
    } else {
      ready = check.schedule.hunts() && random.nextBoolean();
    }
    if (ready) {
      await(tasks, call, site);
    } else {
      refusedQueries.put(List.copyOf(tasks), refusals + 1);
    }
    return ready;
  }

  @Override
  public byte[] download(Task.Ticket task, String call, Site site) {
    mayBlockOn(List.of(task), call, site);
    Queued copy = requireNonNull(downloads.remove(task));
    Image image = copy.received;
    if (image == null) {
      return new byte[0];
    } else if (image.bytes() > Integer.MAX_VALUE - Image.PAGE) {
      throw refuse("a copy to pageable memory is limited to 2 GiB", site);
    }
    lastRead = new Diagnosis.Party(call, "was the last to read results back", site);
    Slot source = memory.at(((Work.Download) copy.task.work()).from().address());
    observations.observe(image, source.variesBy, 0, image.bytes(), call, site);
    return observations.deliver(image, 0, (int) image.bytes(), call, site);
  }

  @Override
  public void touch(long hostAddress, long bytes, boolean writes, Site site) {
    pages.touch(hostAddress, bytes, writes, site);
  }

  @Override
  public RunEnded misuse(String what, Site site) {
    backlog.drain(order.host());
    if (!observations.isBlind() && check.accepts(FindingKind.MISUSE, site)) {
      return check.giveUp(
          "the program cannot be followed past the accepted misuse at " + Words.line(site));
    }
    return failOfHost(
        FindingKind.MISUSE,
        "Misuse at " + Words.line(site) + ": " + what + (what.endsWith(".") ? "" : "."),
        new Diagnosis.Party("The host", "breaks the rule here", site));
  }

  @Override
  public RunEnded refuse(String why, Site site) {
    backlog.drain(order.host());
    return check.giveUp(Words.line(site) + ": " + why);
  }

  /** Checks the work that is still queued, and then how the host ended. */
  void finish(HostProgram.Exit exit) {
    backlog.drain(order.all());
    if (!exit.isClean()
        && (observations.isBlind() || !check.accepts(FindingKind.ASSERTION, exit.site()))) {
      throw failOfHost(
          FindingKind.ASSERTION,
          exit.signal().isEmpty()
              ? "The program exits with status " + exit.status() + "."
              : "The program crashes with " + exit.signal() + ".",
          new Diagnosis.Party("The host", "ends here, or after this call", exit.site()));
    } else if (!exit.signal().isEmpty()) {
      throw check.giveUp(
          "the program crashes with %s after %s; that is accepted, but what follows was not checked"
              .formatted(exit.signal(), Words.line(exit.site())));
    }
  }

  private RunEnded failOfHost(FindingKind kind, String message, Diagnosis.Party party) {
    if (observations.isBlind()) {
      return check.giveUp(
          "the program fails at %s, perhaps only for the values that it read back and that are not known"
              .formatted(Words.line(party.site())));
    }
    List<Diagnosis.Party> parties = new ArrayList<>(check.decisions.parties());
    Diagnosis.Party read = parties.isEmpty() ? lastRead : check.observer;
    if (read != null && kind == FindingKind.ASSERTION) {
      parties.add(read);
    }
    parties.add(party);
    List<Diagnosis.Link> links =
        check.decisions.choices().stream()
            .map(choice -> new Diagnosis.Link("In this execution " + choice + ".", "", null))
            .toList();
    return check.findings.fail(kind, message, parties, links, List.of());
  }

  private Queued queue(Task task) {
    Object work =
        task.work() instanceof Work.Kernel
            ? check.kernels.signature(task)
            : CallLog.summary(task.work());
    log(task.site(), List.of(task.after(), work));
    Queued queued = order.add(task, reaches.get(task.gpu()));
    digest = HashCommon.mix(digest + work.hashCode()) + queued.start.digest();
    return queued;
  }

  private void log(Site site, Object what) {
    if (!check.calls.add(site, what)) {
      check.notRepeated("differs at the call at " + Words.line(site));
      throw new RunEnded();
    }
  }

  private void requireValid(Queued task) {
    Move move = Move.of(task.task.work());
    Ranges read = Move.rangesOf(move.from());
    Ranges written = Move.rangesOf(move.to());
    read.union(written)
        .forEach(
            (start, end) -> {
              Optional<Slot> slot =
                  memory.find(start).filter(own -> own.allocation.holds(start, end - start));
              Optional<String> broken =
                  slot.isEmpty()
                      ? Optional.of(
                          "out of bounds: " + task.task.call() + " goes past its allocation")
                      : slot.get().closedTo(task);
              if (broken.isPresent()) {
                throw misuse(broken.get(), task.task.site());
              }
            });
    if (read.overlaps(written)) {
      throw misuse("the source and the destination of a copy overlap", task.task.site());
    }
  }

  private void requireRoom(Allocation.Kind kind, long bytes, Site site) {
    if (memory.bytes() + bytes > Program.MAX_BYTES || !memory.hasRoomOnHost()) {
      // Frees may be among the queued tasks.
      backlog.drain(order.host());
    }
    if (memory.bytes() + bytes > Program.MAX_BYTES) {
      throw refuse(
          "the program holds more memory than the limit of 4 GiB; run it at a smaller size", site);
    } else if (kind != Allocation.Kind.DEVICE && !memory.hasRoomOnHost()) {
      throw refuse(
          "the program holds more than the limit of %d pinned and managed allocations"
              .formatted(GpuMemory.MOST_ON_HOST),
          site);
    }
  }

  private Allocation mapped(Slot slot) {
    host.map(slot.allocation.hostAddress(), slot.allocation.bytes());
    pages.watch(slot);
    return slot.allocation;
  }
}
