package dev.fenceline.ptx.internal.launch;

import dev.fenceline.internal.program.Grounds;

/**
 * Kernels for tcgen05, in capitals that stand for instructions. After START, %w0 and %w1 are true
 * in the first two warps and %t0 and %t1 in their first lanes; %d is the address of 32 columns,
 * %own that of the warp's lanes there, and %desc describes a tile in which every half is 1.
 */
final class TensorCoreKernel {
  private static final String[][] WORDS = {
    {
      "START",
      """
      .shared .align 1024 .b8 tile[128]; .shared .align 8 .b8 bar[64]; .shared .b32 slot, flag;
      .reg .b32 %t, %d, %own, %rank, %x<16>; .reg .b64 %desc; .reg .pred %w0, %w1, %t0, %t1, %q;
      mov.u32 %t, %tid.x; mov.u32 %rank, %cluster_ctarank; shr.u32 %r1, %t, 5;
      setp.eq.u32 %w0, %r1, 0; setp.eq.u32 %w1, %r1, 1; setp.eq.u32 %t0, %t, 0; setp.eq.u32 %t1, %t, 32;
      mov.u32 %r2, tile; mad.lo.u32 %r3, %t, 4, %r2; @%w0 st.shared.u32 [%r3], 0x3C003C00;
      bfe.u32 %r2, %r2, 4, 14; cvt.u64.u32 %desc, %r2; or.b64 %desc, %desc, 0x400000000000;
      @%t0 mbarrier.init.shared.b64 [bar], 1; @%t0 mbarrier.init.shared.b64 [bar+8], 1; @%t0 st.shared.u32 [flag], 0;
      @%w0 ALLOC(32) fence.proxy.async; MEET ld.shared.u32 %d, [slot];
      and.b32 %r1, %t, 96; mad.lo.u32 %own, %r1, 65536, %d;
      """
    },
    {"END", "SYNC @%w0 FREE(%d, 32)"},
    {"SYNC", "BEFORE MEET AFTER"},
    {"BEFORE", "tcgen05.fence::before_thread_sync;"},
    {"AFTER", "tcgen05.fence::after_thread_sync;"},
    {"ALLOC\\((.*?)\\)", "tcgen05.alloc.GROUP.sync.aligned.shared::cta.b32 [slot], $1;"},
    {"FREE\\((.*?)\\)", "tcgen05.dealloc.GROUP.sync.aligned.b32 $1;"},
    {"RELINQUISH", "tcgen05.relinquish_alloc_permit.GROUP.sync.aligned;"},
    {"MMA\\((\\d+), (\\d)\\)", "tcgen05.mma.GROUP.kind::f16 [%d+$1], %desc, %desc, SHAPE, $2;"},
    {"CP\\((\\d+)\\)", "tcgen05.cp.GROUP.32x128b.warpx4 [%d+$1], %desc;"},
    {"SHIFT", "tcgen05.shift.GROUP.down [%d];"},
    {
      "COMMIT\\((\\d+)\\)",
      "tcgen05.commit.GROUP.mbarrier::arrive::one.shared::clusterTOBOTH.b64 [bar+$1]MASK;"
    },
    {
      "LD\\((\\d+)\\)",
      "tcgen05.ld.sync.aligned.16x32bx2.x1.b32 {%x0}, [%own+$1], 1; st.shared.u32 [sink], %x0;"
    },
    {"ST\\((\\d+)\\)", "tcgen05.st.sync.aligned.16x32bx2.x1.b32 [%own+$1], 1, {0};"},
    {"LOADED", "tcgen05.wait::ld.sync.aligned;"},
    {"STORED", "tcgen05.wait::st.sync.aligned;"},
    {
      "AWAIT\\((\\d+), (\\d)\\)",
      "{ L: mbarrier.try_wait.parity.shared.b64 %q, [bar+$1], $2; @!%q bra L; }"
    },
    {
      "GLIMPSE\\((\\d+)\\)",
      "{ L: mbarrier.try_wait.parity.relaxed.cluster.shared.b64 %q, [bar+$1], 0; @!%q bra L; }"
    },
    {"RAISE", "st.relaxed.cta.shared.u32 [flag], 1;"},
    {"POLL", "{ L: ld.relaxed.cta.shared.u32 %r4, [flag]; setp.eq.u32 %q, %r4, 0; @%q bra L; }"},
    {"REFILL", "st.shared.u32 [tile], 0;"},
    {"EXPECT\\((.*?), (.*?)\\)", "setp.ne.u32 %q, $1, $2; @%q trap;"},
    {"IF\\((.*?)\\)", "{ @!$1 bra SKIP;"},
    {"\\bFI\\b", "SKIP: }"},
    {
      "st.shared.u32 \\[sink\\], %x0;",
      "mad.lo.u32 %r4, %rank, 256, %t; mad.wide.u32 %d1, %r4, 4, %out; st.global.u32 [%d1], %x0;"
    },
  };

  private TensorCoreKernel() {}

  /** One block, or a pair. A product has 8 columns in each block, and 64 rows or the pair's 256. */
  static TensorKernel of(String body, int blocks, int threads) {
    return of(body, blocks, threads, Grounds.usual());
  }

  static TensorKernel of(String body, int blocks, int threads, Grounds grounds) {
    String text = body;
    for (String[] word : WORDS) {
      text = text.replaceAll(word[0], word[1]);
    }
    boolean pair = blocks > 1;
    text =
        text.replace("GROUP", "cta_group::" + blocks)
            .replace("SHAPE", pair ? "0x10040010" : "0x04020010")
            .replace("TOBOTH", pair ? ".multicast::cluster" : "")
            .replace("MASK", pair ? ", 3" : "")
            .replace(
                "MEET", pair ? "barrier.cluster.arrive; barrier.cluster.wait;" : "bar.sync 0;");
    return new TensorKernel(
            512, TensorKernel.matrix(2, 4, 128, 4, 1, 0), text.replace(";", ";\n"), grounds)
        .launch(blocks, threads, blocks);
  }
}
