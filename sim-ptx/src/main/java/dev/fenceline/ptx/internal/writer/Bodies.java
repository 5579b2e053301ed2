package dev.fenceline.ptx.internal.writer;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.device.UnsupportedFeatures;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.writer.Surroundings.At;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** Prints a thread's instructions. */
final class Bodies {
  private final Threads threads;
  private final Listing out;
  private final Surroundings around;
  private final Values values;
  private final Accesses accesses;

  Bodies(Threads threads, Listing out, Surroundings around) {
    this.threads = threads;
    this.out = out;
    this.around = around;
    values = new Values(out);
    accesses = new Accesses(out, around);
  }

  void print(int thread) {
    Code code = threads.place(thread).code();
    List<Instruction> instructions = code.instructions();
    String label = out.label() + "_";
    BitSet destinations = new BitSet();
    for (Instruction instruction : instructions) {
      if (instruction instanceof Instruction.Branch branch) {
        destinations.set(Math.min(branch.destination(), instructions.size()));
      }
    }
    around.enter(thread);
    for (int register = 0; register < code.registers(); register++) {
      out.add("mov.b64 #1, 0;", Values.register(register));
    }
    for (int pc = 0; pc < instructions.size(); pc++) {
      if (destinations.get(pc)) {
        out.add("#1#2:", label, pc);
      }
      try {
        print(new At(thread, pc), instructions.get(pc), label, instructions.size());
      } catch (UnprintableException e) {
        throw new UnprintableException(
            UnsupportedFeatures.placed(requireNonNull(e.getMessage()), threads.site(thread, pc)));
      }
    }
    out.add("#1#2:", label, instructions.size());
    around.exit(thread);
  }

  private void print(At at, Instruction instruction, String label, int end) {
    Optional<String> obstacle = UnsupportedFeatures.name(instruction);
    if (obstacle.isPresent()) {
      throw new UnprintableException(obstacle.get());
    } else if (instruction instanceof Instruction.Compute compute) {
      values.compute(compute);
    } else if (instruction instanceof Instruction.Convert convert) {
      values.convert(convert);
    } else if (instruction instanceof Instruction.Load load) {
      accesses.load(at, load);
    } else if (instruction instanceof Instruction.Store store) {
      accesses.store(at, store);
    } else if (instruction instanceof Instruction.Atomic atomic) {
      accesses.atomic(at, atomic);
    } else if (instruction instanceof Instruction.Fence fence) {
      accesses.fence(fence);
    } else if (instruction instanceof Instruction.RestrictedFence) {
      accesses.fence(new Instruction.Fence(Order.ACQ_REL, Scope.CLUSTER));
    } else if (instruction instanceof Instruction.ProxyFence fence) {
      proxyFence(fence);
    } else if (instruction instanceof Instruction.AliasFence) {
      out.add("fence.proxy.alias;");
    } else if (instruction instanceof Instruction.Barrier barrier) {
      around.barrier(at, barrier);
    } else if (instruction instanceof Instruction.Exchange exchange) {
      exchange(at, exchange);
    } else if (instruction instanceof Instruction.Depart) {
      around.depart();
    } else if (instruction instanceof Instruction.Branch branch) {
      branch(at, branch, label + Math.min(branch.destination(), end));
    } else if (instruction instanceof Instruction.Choose choice) {
      around.choose(choice);
    } else if (instruction instanceof Instruction.Check check) {
      out.add(
          "setp.ne.u64 %p0, #1, #2;",
          values.read(check.actual(), check.type(), "%t0"),
          values.read(check.expected(), check.type(), "%t1"));
      around.check(at, check.message());
    } else if (instruction instanceof Instruction.Trap trap) {
      around.trap(at, trap);
    } else if (instruction instanceof Instruction.Exit) {
      out.add("bra #1#2;", label, end);
    } else if (instruction instanceof Instruction.Fork || instruction instanceof Instruction.Join) {
      throw new UnprintableException("asynchronous work, such as a network put,");
    } else if (!(instruction instanceof Instruction.Limit
        || instruction instanceof Instruction.AwaitPrimary
        || instruction instanceof Instruction.LaunchDependents
        || instruction instanceof Instruction.Warning)) {
      throw new UnprintableException("the instruction " + instruction.getClass().getSimpleName());
    }
  }

  private void proxyFence(Instruction.ProxyFence fence) {
    Proxy proxy = fence.proxy();
    Region.Space space = fence.space();
    String shared = fence.ownBlock() ? ".shared::cta" : ".shared::cluster";
    if (proxy == Proxy.ASYNC) {
      out.require(90, 80, "`fence.proxy.async`");
      out.add(
          "fence.proxy.async#1;",
          space == null ? "" : space == Region.Space.SHARED ? shared : ".global");
    } else if (proxy != Proxy.GENERIC) {
      throw new UnprintableException("a fence for the " + Words.of(proxy) + " proxy");
    }
  }

  private void branch(At at, Instruction.Branch branch, String destination) {
    String condition = values.bits(branch.condition(), "%t0");
    if (branch.destination() > at.pc()) {
      out.add("setp.ne.u64 %p0, #1, 0;\n@%p0 bra #2;", condition, destination);
      return;
    }
    String next = out.label();
    out.add("setp.eq.u64 %p0, #1, 0;\n@%p0 bra #2;", condition, next);
    around.repeat(at, destination);
    out.add("#1:", next);
  }

  private void exchange(At at, Instruction.Exchange exchange) {
    switch (exchange.kind()) {
      case SUM -> {
        around.sum(at, exchange);
        out.add("mov.b64 #1, %t6;", Values.register(exchange.target()));
      }
      case LEAVE -> {
        String again = out.label();
        out.add("#1:", again);
        around.sum(at, exchange);
        out.add("setp.eq.u64 %p0, %t6, 0;\n@%p0 bra #1_done;", again);
        around.repeat(at, again);
        out.add("#1_done:", again);
      }
      case ALL, ANY, BALLOT, SHUFFLE -> inWarp(at, exchange);
    }
  }

  private void inWarp(At at, Instruction.Exchange exchange) {
    out.add("cvt.u32.u64 %w7, #1;", values.bits(exchange.lanes(), "%t0"));
    if (exchange.isAttendance()) {
      around.attend(at);
    }
    around.gather(at, exchange.kind());
    String target = Values.register(exchange.target());
    String value = values.bits(exchange.value(), "%t0");
    switch (exchange.kind()) {
      case ALL, ANY ->
          out.add(
              "setp.ne.u64 %p0, #1, 0;\nvote.sync.#2.pred %p1, %p0, %w7;\nselp.b64 #3, 1, 0, %p1;",
              value, Words.of(exchange.kind()), target);
      case BALLOT ->
          out.add(
              "setp.ne.u64 %p0, #1, 0;\nvote.sync.ballot.b32 %w0, %p0, %w7;\ncvt.u64.u32 #2, %w0;",
              value, target);
      default ->
          out.add(
              """
          cvt.u32.u64 %w2, #2;
          mov.b64 {%w0, %w1}, #1;
          shfl.sync.idx.b32 %w0, %w0, %w2, 31, %w7;
          shfl.sync.idx.b32 %w1, %w1, %w2, 31, %w7;
          mov.b64 #3, {%w0, %w1};
          """,
              value, values.bits(exchange.lane(), "%t1"), target);
    }
  }
}
