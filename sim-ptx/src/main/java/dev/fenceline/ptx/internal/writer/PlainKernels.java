package dev.fenceline.ptx.internal.writer;

import static dev.fenceline.internal.program.Machine.WARP;
import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.writer.Surroundings.At;
import dev.fenceline.ptx.internal.writer.Surroundings.Location;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Prints a {@link PlainPtx}. */
final class PlainKernels implements Surroundings {
  private static final int NAMED_BARRIERS = 16;

  private final Threads threads;
  private final List<Region> regions;
  private final Listing out = new Listing();
  private final Values values = new Values(out);
  private final List<Integer> parameters = new ArrayList<>();
  private final Map<String, Integer> messages = new LinkedHashMap<>();
  private int blockSize;

  PlainKernels(Threads threads) {
    this.threads = threads;
    regions = threads.program().regions();
    for (int region = 0; region < regions.size(); region++) {
      if (regions.get(region).isAlias()) {
        throw new UnprintableException("a second address for one buffer");
      }
      if (!isShared(region)) {
        parameters.add(region);
      } else if (regions.get(region).fill() != 0
          || regions.get(region).initial().stream().anyMatch(bits -> bits != 0)) {
        throw new UnprintableException("shared memory with an initial value");
      }
    }
  }

  PlainPtx print() {
    StringBuilder kernels = new StringBuilder();
    List<PlainPtx.Entry> entries = new ArrayList<>();
    for (int launch = 0; launch < threads.program().launches().size(); launch++) {
      entries.add(kernel(launch, kernels));
    }
    StringBuilder text = new StringBuilder(out.requirement().header());
    if (!messages.isEmpty()) {
      text.append(
          ".extern .func __assertfail(.param .b64 message, .param .b64 file, .param .b32 line, .param .b64 function, .param .b64 size);\n");
    }
    messages.forEach(
        (message, number) -> {
          byte[] bytes = (message + "\0").getBytes(StandardCharsets.UTF_8);
          text.append(".global .align 1 .b8 message" + number + "[" + bytes.length + "] = {")
              .append(
                  IntStream.range(0, bytes.length)
                      .mapToObj(at -> Integer.toString(bytes[at] & 0xFF))
                      .collect(Collectors.joining(", ")))
              .append("};\n");
        });
    return new PlainPtx(
        text.append(kernels).toString(), List.copyOf(parameters), List.copyOf(entries));
  }

  private PlainPtx.Entry kernel(int index, StringBuilder text) {
    Launch launch = threads.program().launches().get(index);
    if (launch.host()) {
      throw new UnprintableException("a host thread");
    }
    List<Integer> members =
        IntStream.range(0, threads.count())
            .filter(
                thread ->
                    threads.place(thread).launch() == index && threads.place(thread).agent() == 0)
            .boxed()
            .toList();
    blockSize =
        members.stream().mapToInt(thread -> threads.place(thread).thread() + 1).max().orElse(1);
    PlainPtx.Entry entry =
        new PlainPtx.Entry(
            "launch" + index, launch.blocks().size(), blockSize, clusterSize(members));
    List<String> names =
        new ArrayList<>(parameters.stream().map(region -> "buffer" + region).toList());
    if (threads.program().question() != null) {
      names.add("results");
    }
    for (String name : names) {
      out.add(".reg .b64 %#1;\nld.param.u64 %#1, [#1];\ncvta.to.global.u64 %#1, %#1;", name);
    }
    for (int region = 0; region < regions.size(); region++) {
      if (isShared(region)) {
        out.add(".shared .align 16 .b8 shared#1[#2];", region, regions.get(region).bytes());
      }
    }
    out.add(
        "mov.u32 %w0, %tid.x;\ncvt.u64.u32 %thread, %w0;\nmov.u32 %w0, %ctaid.x;\ncvt.u64.u32 %block, %w0;\nmov.b64 %gpu, #1;",
        launch.gpu());
    dispatch(members, entry);
    int registers =
        members.stream()
            .mapToInt(thread -> threads.place(thread).code().registers())
            .max()
            .orElse(0);
    text.append("\n.visible .entry " + entry.name() + "(")
        .append(names.stream().map(name -> ".param .u64 " + name).collect(Collectors.joining(", ")))
        .append(
            entry.clusterSize() > 1 ? ")\n.reqnctapercluster " + entry.clusterSize() + "\n" : ")\n")
        .append(
            "{\n  .reg .b64 %r<"
                + (registers + 1)
                + ">;\n  .reg .b64 %thread;\n  .reg .b64 %block;\n  .reg .b64 %gpu;\n")
        .append(Listing.SCRATCH)
        .append(out.take())
        .append("}\n");
    return entry;
  }

  private void dispatch(List<Integer> members, PlainPtx.Entry entry) {
    IdentityHashMap<Code, Integer> firstThreads = new IdentityHashMap<>();
    members.forEach(thread -> firstThreads.putIfAbsent(threads.place(thread).code(), thread));
    if (firstThreads.size() > 1 || members.size() < entry.blocks() * entry.threads()) {
      out.add("mad.lo.u64 %t0, %block, #1, %thread;", blockSize);
      for (int thread : members) {
        Threads.Place place = threads.place(thread);
        out.add(
            "setp.eq.u64 %p0, %t0, #1;\n@%p0 bra THREAD#2;",
            place.block() * blockSize + place.thread(),
            requireNonNull(firstThreads.get(place.code())));
      }
      out.add("ret;");
    }
    Bodies bodies = new Bodies(threads, out, this);
    firstThreads.values().stream().sorted().forEach(bodies::print);
  }

  private int clusterSize(List<Integer> members) {
    List<Integer> clusters =
        members.stream()
            .map(threads::place)
            .filter(place -> place.thread() == 0)
            .map(Threads.Place::clusterId)
            .toList();
    int size = clusters.isEmpty() ? 1 : Collections.frequency(clusters, clusters.get(0));
    for (int block = 0; block < clusters.size(); block++) {
      if (clusters.size() % size != 0
          || clusters.indexOf(clusters.get(block)) != block - block % size) {
        throw new UnprintableException("a launch whose clusters differ in size");
      }
    }
    if (size > 1) {
      out.require(90, 78, "a cluster of blocks");
    }
    return size;
  }

  private boolean isShared(int region) {
    return regions.get(region).space() == Region.Space.SHARED;
  }

  @Override
  public void enter(int thread) {
    out.add("THREAD#1:", thread);
  }

  @Override
  public Location locate(At at, Operand address, int bytes) {
    if (address instanceof Operand.Constant constant) {
      long region = Region.regionOf(constant.bits());
      long offset = Region.offsetOf(constant.bits());
      if (region >= 0
          && region < regions.size()
          && offset >= 0
          && offset <= Integer.MAX_VALUE - bytes) {
        return isShared((int) region)
            ? new Location(".shared", "shared" + region, offset)
            : new Location(".global", "%buffer" + region, offset);
      }
    }
    // A computed address still names its region in its high bits.
    String bits = values.bits(address, "%t8");
    out.add("mov.b64 %t3, 0;");
    for (int region = 0; region < regions.size(); region++) {
      out.add(
          isShared(region) ? "cvta.shared.u64 %t9, shared#1;" : "cvta.global.u64 %t9, %buffer#1;",
          region);
      out.add(
          """
          sub.u64 %t10, #1, #2;
          add.u64 %t9, %t9, %t10;
          setp.lt.u64 %p0, %t10, #3;
          selp.b64 %t3, %t9, %t3, %p0;
          """,
          bits, Values.literal(Region.address(region, 0)), Values.literal(Region.FARTHEST));
    }
    return new Location("", "%t3", 0);
  }

  @Override
  public void repeat(At at, String label) {
    out.add("bra #1;", label);
  }

  @Override
  public void check(At at, String message) {
    String label = out.label();
    out.add("@!%p0 bra #1;", label);
    fail(message);
    out.add("#1:", label);
  }

  @Override
  public void trap(At at, Instruction.Trap trap) {
    if (trap.kind() == FindingKind.ASSERTION) {
      fail(trap.message());
    }
    out.add("trap;");
  }

  private void fail(String message) {
    messages.putIfAbsent(message, messages.size());
    out.add(
        """
        cvta.global.u64 %t0, message#1;
        {
        .param .b64 param0;
        .param .b64 param1;
        .param .b32 param2;
        .param .b64 param3;
        .param .b64 param4;
        st.param.b64 [param0], %t0;
        st.param.b64 [param1], %t0;
        st.param.b32 [param2], 0;
        st.param.b64 [param3], %t0;
        st.param.b64 [param4], 1;
        call __assertfail, (param0, param1, param2, param3, param4);
        }
        """,
        requireNonNull(messages.get(message)));
  }

  @Override
  public void barrier(At at, Instruction.Barrier barrier) {
    if (barrier.level() == Scope.CLUSTER && barrier.waits()) {
      out.require(90, 78, "a cluster barrier");
      out.add("barrier.cluster.arrive;\nbarrier.cluster.wait;");
      return;
    }
    if (barrier.level() != Scope.CTA
        || !(barrier.id() instanceof Operand.Constant id)
        || !(barrier.members() instanceof Operand.Constant members)) {
      throw new UnprintableException("a barrier that is split or computed");
    }
    boolean named = id.bits() >= 0 && id.bits() < NAMED_BARRIERS;
    if (id.bits() >>> Integer.SIZE != 0 && barrier.waits()) {
      out.add("bar.warp.sync #1;", Values.literal(Integer.toUnsignedLong((int) id.bits())));
    } else if (named && members.bits() % WARP == 0) {
      out.add("barrier.#1 #2, #3;", barrier.waits() ? "sync" : "arrive", id.bits(), members.bits());
    } else if (named && members.bits() == blockSize && barrier.waits()) {
      out.add("barrier.sync #1;", id.bits());
    } else {
      throw new UnprintableException("a barrier for part of a warp");
    }
  }

  @Override
  public void gather(At at, Instruction.Exchange.Kind kind) {}

  /** The thread really exits, which is all that the hardware needs. */
  @Override
  public void attend(At at) {}

  @Override
  public void depart() {}

  @Override
  public void sum(At at, Instruction.Exchange exchange) {
    throw new UnprintableException("a sum over a block");
  }

  @Override
  public void choose(Instruction.Choose choice) {
    throw new UnprintableException("a free choice");
  }

  @Override
  public void exit(int thread) {
    Question question = threads.program().question();
    for (int column = 0; question != null && column < question.columns().size(); column++) {
      if (question.columns().get(column) instanceof Question.Column.Register register
          && threads.ownerOf(register) == thread) {
        out.add(
            "st.weak.global.u64 [%results+#1], #2;",
            8 * column, Values.register(register.register()));
      }
    }
    out.add("ret;");
  }
}
