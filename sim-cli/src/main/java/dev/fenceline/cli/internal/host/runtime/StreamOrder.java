package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.work.Gpus;
import dev.fenceline.cli.internal.host.work.Task;
import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Site;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Gives each task the predecessors that CUDA promises it, and no others. */
final class StreamOrder {
  /** A kernel, and what a dependent launch after it must still follow in full. */
  record Launched(Ticket kernel, Frontier after) {}

  private static final class Queues {
    final CudaStream legacy;
    final CudaStream perThread;

    /** Of every stream, destroyed ones too. */
    Frontier all = Frontier.NONE;

    /** Of the blocking streams, since the legacy stream last waited for them. */
    Frontier blocking = Frontier.NONE;

    Frontier peerCopy = Frontier.NONE;

    Queues(int gpu) {
      legacy = new CudaStream(gpu, CudaStream.Kind.LEGACY, 0);
      perThread = new CudaStream(gpu, CudaStream.Kind.BLOCKING, 0);
    }
  }

  private final Gpus gpus;
  private final Map<Integer, Queues> queues = new TreeMap<>();

  StreamOrder(Gpus gpus) {
    this.gpus = gpus;
  }

  private Queues on(int gpu) {
    return queues.computeIfAbsent(gpu, Queues::new);
  }

  CudaStream defaultStream(int gpu, boolean perThread) {
    return perThread ? on(gpu).perThread : on(gpu).legacy;
  }

  Frontier allOn(int gpu) {
    return on(gpu).all;
  }

  Frontier all() {
    return queues.values().stream().map(own -> own.all).reduce(Frontier.NONE, Frontier::and);
  }

  /** What the stream's next task follows. */
  Frontier next(CudaStream stream) {
    return stream.tail.and(implied(stream));
  }

  /** What a synchronisation with the stream covers. */
  Frontier workOf(CudaStream stream) {
    return stream.kind == CudaStream.Kind.LEGACY ? next(stream) : stream.tail;
  }

  private Frontier implied(CudaStream stream) {
    Queues own = on(stream.gpu);
    return own.peerCopy.and(
        switch (stream.kind) {
          case LEGACY -> own.blocking;
          case BLOCKING -> own.legacy.tail;
          case NON_BLOCKING -> Frontier.NONE;
        });
  }

  Ticket enqueue(CudaStream stream, Work work, boolean dependent, String call, Site site) {
    Frontier before = next(stream);
    Launched last = dependent ? stream.lastKernel : null;
    Frontier after = last == null ? before : last.after.and(implied(stream));
    Ticket overlapped = last == null || after.tasks().contains(last.kernel) ? null : last.kernel;
    Ticket task = gpus.submit(new Task(work, stream.gpu, after.tasks(), overlapped, call, site));
    // A dependent kernel that never waits may end before those that it overlaps.
    advance(stream, before.without(after).and(Frontier.of(task)));
    stream.lastKernel = work instanceof Work.Kernel ? new Launched(task, after) : null;
    return task;
  }

  /** Makes the stream's later tasks follow some work too. */
  void hold(CudaStream stream, Frontier work) {
    Launched last = stream.lastKernel;
    Frontier more = implied(stream).and(work);
    advance(stream, stream.tail.and(more));
    stream.lastKernel = last == null ? null : new Launched(last.kernel, last.after.and(more));
  }

  /** Moves a stream on to work that covers {@link #next}. */
  void advance(CudaStream stream, Frontier end) {
    Queues own = on(stream.gpu);
    Frontier covered = next(stream);
    own.all = own.all.without(covered).and(end);
    if (stream.kind == CudaStream.Kind.LEGACY) {
      own.blocking = Frontier.NONE;
    } else if (stream.kind == CudaStream.Kind.BLOCKING) {
      own.blocking = own.blocking.without(covered).and(end);
    }
    stream.tail = end;
    stream.lastKernel = null;
  }

  /** Puts a copy between all the earlier and later work of some GPUs; the first one runs it. */
  void serialise(List<Integer> involved, Work work, HostCall call) {
    Frontier after = involved.stream().map(this::allOn).reduce(Frontier.NONE, Frontier::and);
    Frontier copy = Frontier.of(submit(work, involved.get(0), after, call));
    for (int gpu : involved) {
      on(gpu).all = copy;
      on(gpu).peerCopy = copy;
    }
  }

  /** Submits a task that is in no stream, so that nothing follows it. */
  Ticket submit(Work work, int gpu, Frontier after, HostCall call) {
    return gpus.submit(new Task(work, gpu, after.tasks(), null, call.name(), call.site()));
  }

  void await(Frontier work, HostCall call) {
    gpus.await(work.tasks(), call.name(), call.site());
    forget(work);
  }

  /** Fails with {@code cudaErrorNotReady} unless the work has ended. */
  void requireEnded(Frontier work, HostCall call) {
    if (!gpus.query(work.tasks(), call.name(), call.site())) {
      throw CudaError.NOT_READY.returned();
    }
    forget(work);
  }

  void mayBlockOn(Frontier work, HostCall call) {
    if (!work.tasks().isEmpty()) {
      gpus.mayBlockOn(work.tasks(), call.name(), call.site());
    }
  }

  /** Every later task follows what the host has waited for, so these sets need not hold it. */
  private void forget(Frontier awaited) {
    for (Queues own : queues.values()) {
      own.all = own.all.without(awaited);
      own.blocking = own.blocking.without(awaited);
      own.peerCopy = own.peerCopy.without(awaited);
    }
  }
}
