package dev.fenceline.internal.explain.index;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.program.ChosenBlocks;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.tensor.TensorMemory;
import dev.fenceline.internal.report.Picture;
import java.util.ArrayList;
import java.util.List;

/** What threads and memory are called in a report. */
public final class Names {
  private final Threads threads;
  private final Program program;

  public Names(Threads threads) {
    this.threads = threads;
    program = threads.program();
  }

  public boolean isLitmus() {
    return !Goal.of(program).hasLaunches();
  }

  /** Such as "GPU 0 block 1 thread 2 (repeat 3)", or "P0". */
  public String thread(int thread) {
    Threads.Place place = threads.place(thread);
    if (place.agent() > 0) {
      int owner = thread - place.agent();
      String number = threads.place(owner).agents() > 1 ? " " + place.agent() : "";
      boolean forks =
          place.code().instructions().stream().anyMatch(Instruction.Fork.class::isInstance);
      return (forks ? "asynchronous work" : "transfer") + number + " of " + thread(owner);
    }
    if (isLitmus()) {
      Site site = threads.site(thread, 0);
      String name = site.frames().get(site.main()).function();
      return name.isEmpty() ? "P" + thread : name;
    }
    Launch launch = threads.launchOf(thread);
    if (launch.isHarness()) {
      return "the scenario's " + launch.name();
    } else if (launch.isHostCall()) {
      return launch.name();
    }
    String name =
        launch.host()
            ? "host thread " + place.thread() + " of GPU " + launch.gpu()
            : "GPU " + launch.gpu() + " block " + blockOf(thread) + " thread " + place.thread();
    return name + launchSuffix(place.launch());
  }

  /** A thread's headings in a picture. */
  public Picture.Column column(int thread) {
    Threads.Place place = threads.place(thread);
    Launch launch = threads.launchOf(thread);
    Machine machine = program.machine();
    String gpu =
        "GPU "
            + launch.gpu()
            + (machine.nodes() > 1 ? " (node " + launch.gpu() / machine.gpusPerNode() + ")" : "");
    if (isLitmus()) {
      return new Picture.Column(gpu, "CTA of " + thread(place.blockId()), thread(thread));
    }
    if (launch.isHostCall()) {
      return new Picture.Column(gpu, "host", launch.name());
    }
    String agent = place.agent() == 0 ? "" : thread(thread).replaceFirst(" of .*", " of ");
    return new Picture.Column(
        gpu,
        (launch.host() ? "host" : "block " + blockOf(thread)) + launchSuffix(place.launch()),
        agent + "thread " + place.thread());
  }

  /** The name of a thread, or of the one that started an agent. */
  public String issuer(int thread) {
    return thread(thread - threads.place(thread).agent());
  }

  /** Such as "GPU 0 block 1 (repeat 3)". */
  public String block(int thread) {
    Threads.Place place = threads.place(thread);
    return "GPU "
        + threads.launchOf(thread).gpu()
        + " block "
        + blockOf(thread)
        + launchSuffix(place.launch());
  }

  /** Such as "flags[1] on GPU 0" or "data[4..7] on GPU 1". */
  String memory(Action.Access access, long offset, long bytes) {
    Region region = program.regions().get(access.region());
    if (region.name().equals(TensorMemory.NAME)) {
      return TensorMemory.describe(offset);
    }
    // Nothing but its accesses tells the elements of what a host has allocated.
    int size = region.image() == null ? region.type().bytes() : access.width();
    long first = offset / size;
    long last = (offset + bytes - 1) / size;
    String name = region.name();
    if (region.bytes() > size) {
      name += first == last ? "[" + first + "]" : "[" + first + ".." + last + "]";
    }
    if (bytes < size) {
      long from = offset % size;
      name =
          (bytes == 1 ? "byte " + from : "bytes " + from + ".." + (from + bytes - 1))
              + " of "
              + name;
    }
    if (region.space() == Region.Space.SHARED) {
      return name + " in shared memory";
    }
    return region.gpu() == Region.NO_GPU || isLitmus() ? name : name + " on GPU " + region.gpu();
  }

  /** The whole element, of its instruction's size, that an access is a part of. */
  public String element(Action.Access access) {
    int bytes = Math.max(access.width(), access.bytes());
    return memory(access, access.offset() - access.offset() % bytes, bytes);
  }

  /** Which of its stream's launches a thread is in, from 0; launches that cooperate agree on it. */
  public int turn(int thread) {
    int launch = threads.place(thread).launch();
    int turn = 0;
    for (int at = 0; at < launch; at++) {
      turn +=
          threads.order().inOneStream(at, launch)
                  && threads.launchSize(at) > 0
                  && !program.launches().get(at).isHarness()
              ? 1
              : 0;
    }
    return turn;
  }

  private int blockOf(int thread) {
    return ChosenBlocks.indexOf(threads.launchOf(thread), threads.place(thread).block());
  }

  private String launchSuffix(int index) {
    Launch launch = program.launches().get(index);
    int before = 0;
    int inRound = 0;
    int namesakes = 0;
    boolean repeats = false;
    for (int other = 0; other < program.launches().size(); other++) {
      Launch peer = program.launches().get(other);
      repeats |= peer.round() != launch.round();
      if (!peer.isHostCall()
          && peer.gpu() == launch.gpu()
          && peer.round() == launch.round()
          && !peer.isHarness()) {
        inRound++;
        before += other < index ? 1 : 0;
        namesakes += peer.name().equals(launch.name()) ? 1 : 0;
      }
    }
    List<String> parts = new ArrayList<>();
    if (inRound > 1) {
      parts.add("launch " + (namesakes > 1 ? String.valueOf(before + 1) : launch.name()));
    }
    if (repeats) {
      parts.add("repeat " + launch.round());
    }
    return parts.isEmpty() ? "" : " (" + String.join(", ", parts) + ")";
  }
}
