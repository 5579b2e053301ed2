package dev.fenceline.ptx.internal.writer;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.device.Observation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.writer.Surroundings.At;
import java.time.Duration;
import java.util.List;

/** Prints waits that always end. Barriers, votes and shuffles go through {@code meet.ptx}. */
final class BoundedWaits {
  /**
   * How long a kind of wait may last. One that others wait for expires first, and takes the blame.
   */
  enum Patience {
    PROGRAM(500),
    BARRIER(900),
    LAUNCH(1300),
    GATE(5000);

    private final long millis;

    Patience(long millis) {
      this.millis = millis;
    }
  }

  /** How many different meetings a block can have, and the bytes that each takes. */
  static final int SLOTS = 256;

  private static final int SLOT_BYTES = 16;

  /** Each group of a sum has a word after the slots, and a barrier after the named ones. */
  private static final int GROUPS = 256;

  private final DeviceMemoryMap layout;
  private final Listing out;
  private final Values values;
  private final Faults faults;
  private boolean meets;
  private boolean departs;

  BoundedWaits(DeviceMemoryMap layout, Listing out, Faults faults) {
    this.layout = layout;
    this.out = out;
    this.values = new Values(out);
    this.faults = faults;
  }

  /** The scope of the harness's own accesses. */
  String scope() {
    return layout.devices() > 1 ? "sys" : "gpu";
  }

  boolean meets() {
    return meets;
  }

  int sharedBytes() {
    return departs
        ? attendanceAt() + ((layout.blockSize() * Long.BYTES + SLOT_BYTES - 1) & -SLOT_BYTES)
        : meets ? attendanceAt() : 0;
  }

  /**
   * After the sums, each thread has two words: the mask that it attends, and 1 once it has
   * departed.
   */
  private static int attendanceAt() {
    return SLOTS * SLOT_BYTES + GROUPS * Integer.BYTES;
  }

  void depart() {
    ownWords();
    out.add("st.relaxed.cta.shared.u32 [%w4+4], 1;");
  }

  /**
   * Waits for each lane in %w7 to attend that mask or to depart, and leaves the first kind there.
   */
  void attend(At at) {
    ownWords();
    String lane = out.label();
    out.add(
        """
        fence.acq_rel.cta;
        st.relaxed.cta.shared.u32 [%w4], %w7;
        mov.u32 %w5, %w7;
        mov.u32 %w6, %w7;
        mov.u32 %polls, 0;
        mov.u64 %since, 0;
        #1:
        bfind.u32 %w2, %w5;
        and.b32 %w3, %tidx, 31;
        sub.u32 %w3, %w2, %w3;
        mad.lo.u32 %w3, %w3, 8, %w4;
        shl.b32 %w2, 1, %w2;
        ld.relaxed.cta.shared.u32 %w0, [%w3];
        setp.eq.u32 %p0, %w0, %w7;
        @%p0 bra #1_next;
        ld.relaxed.cta.shared.u32 %w0, [%w3+4];
        setp.ne.u32 %p0, %w0, 0;
        @%p0 xor.b32 %w6, %w6, %w2;
        @%p0 bra #1_next;
        """,
        lane);
    poll(lane, "ABANDON", Patience.BARRIER);
    out.add(
        """
        mov.u32 %fault, #2;
        bra HANG;
        #1_next:
        xor.b32 %w5, %w5, %w2;
        setp.ne.u32 %p0, %w5, 0;
        @%p0 bra #1;
        mov.u32 %w7, %w6;
        """,
        lane, faults.number(FindingKind.HANG, Observation.Fault.WAIT, at));
    // Once all have seen each other, each takes its mask back, before the ballot has them meet
    // again.
    gather(at, Instruction.Exchange.Kind.BALLOT);
    out.add("st.relaxed.cta.shared.u32 [%w4], 0;\nfence.acq_rel.cta;");
  }

  private void ownWords() {
    departs = true;
    out.add(
        "mov.u32 %w4, sharedMemory;\nmad.lo.u32 %w4, %tidx, 8, %w4;\nadd.u32 %w4, %w4, #1;",
        layout.sharedBytes() + attendanceAt());
  }

  /**
   * Jumps to {@code again}, or to {@code stopped} if the instance or the launch has been stopped,
   * or falls through when the wait has expired. A count of polls ends it should the clock not.
   */
  void poll(String again, String stopped, Patience patience) {
    out.add(
        """
        add.u32 %polls, %polls, 1;
        and.b32 %w0, %polls, 255;
        setp.ne.u32 %p0, %w0, 0;
        @%p0 bra #1;
        ld.relaxed.#4.global.u32 %w0, [%control];
        ld.relaxed.#4.global.u32 %w1, [%record+4];
        or.b32 %w0, %w0, %w1;
        setp.ne.u32 %p0, %w0, 0;
        @%p0 bra #2;
        mov.u64 %t0, %globaltimer;
        setp.eq.u64 %p0, %since, 0;
        selp.b64 %since, %t0, %since, %p0;
        sub.u64 %t0, %t0, %since;
        setp.lt.s64 %p0, %t0, #3;
        setp.lt.and.u32 %p0, %polls, 0x10000000, %p0;
        @%p0 bra #1;
        """,
        again, stopped, Duration.ofMillis(patience.millis).toNanos(), scope());
  }

  /** No cluster has a second block, so its barrier is one more of the block's. */
  void barrier(At at, Instruction.Barrier barrier) {
    meet(
        at,
        values.bits(barrier.id(), "%t4"),
        values.bits(barrier.members(), "%t5"),
        barrier.level() == Scope.CTA ? 1 : 2,
        barrier.waits());
  }

  /** Waits for the lanes in %w7 to reach the same kind of vote or shuffle. */
  void gather(At at, Instruction.Exchange.Kind kind) {
    out.add(
        """
        shr.u32 %w0, %tidx, 5;
        add.u32 %w0, %w0, 1;
        mov.b64 %t4, {%w7, %w0};
        popc.b32 %w0, %w7;
        cvt.u64.u32 %t5, %w0;
        """);
    meet(at, "%t4", "%t5", 3 + List.of(Instruction.Exchange.Kind.values()).indexOf(kind), true);
  }

  /** The group's word only grows, so the sum is the difference that the additions make. */
  void sum(At at, Instruction.Exchange exchange) {
    out.add(
        """
        and.b64 %t4, #1, #2;
        cvt.u32.u64 %w4, %t4;
        mov.u32 %w5, sharedMemory;
        mad.lo.u32 %w4, %w4, 4, %w5;
        add.u32 %w4, %w4, #3;
        add.u64 %t4, %t4, #4;
        """,
        values.bits(exchange.lane(), "%t4"),
        GROUPS - 1,
        layout.sharedBytes() + SLOTS * SLOT_BYTES,
        GROUPS);
    String members = values.bits(exchange.lanes(), "%t5");
    meet(at, "%t4", members, 1, true);
    out.add("ld.relaxed.cta.shared.u32 %w5, [%w4];");
    meet(at, "%t4", members, 1, true);
    out.add(
        "cvt.u32.u64 %w6, #1;\nred.relaxed.cta.shared.add.u32 [%w4], %w6;",
        values.bits(exchange.value(), "%t6"));
    meet(at, "%t4", members, 1, true);
    out.add("ld.relaxed.cta.shared.u32 %w6, [%w4];\nsub.u32 %w6, %w6, %w5;\ncvt.u64.u32 %t6, %w6;");
  }

  private void meet(At at, String id, String members, int kind, boolean waits) {
    meets = true;
    int hang = faults.number(FindingKind.HANG, Observation.Fault.WAIT, at);
    faults.number(FindingKind.MISUSE, Observation.Fault.MEETING, at);
    out.add(
        """
        call (%ending), meet, (#1, #2, #3, #4, %control, %record);
        setp.ne.u32 %p0, %ending, 0;
        mov.u32 %fault, #5;
        @%p0 bra UNMET;
        """,
        id, members, kind, waits ? 1 : 0, hang);
  }
}
