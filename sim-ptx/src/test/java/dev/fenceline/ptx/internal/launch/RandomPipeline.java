package dev.fenceline.ptx.internal.launch;

import dev.fenceline.internal.program.Program;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A warp fills a ring of stages, and others multiply what is in them and check the sum. In a
 * cluster, each block copies half of a tile to both. It is right but for its slip.
 *
 * @param copies whether a bulk copy fills a stage, or else the producer's stores
 * @param warpgroups whether a consumer is a warpgroup with wgmma, or else a warp with ldmatrix
 * @param lag how many groups a wgmma consumer leaves pending
 * @param columns of each product of a warpgroup
 */
record RandomPipeline(
    int stages,
    int tiles,
    int consumers,
    int blocks,
    boolean copies,
    boolean warpgroups,
    int lag,
    Release release,
    Slip slip,
    int columns) {
  /** Who hands a stage back. */
  enum Release {
    EVERY_THREAD,
    EVERY_WARP,
    FIRST_THREAD
  }

  /** What is left out. */
  enum Slip {
    NONE,
    /** The stage goes back before the wait that covers its product, or before it is read. */
    EARLY_RELEASE,
    PROXY_FENCE,
    WAIT_FOR_EMPTY,
    WAIT_FOR_FULL,
    LAST_CLUSTER_BARRIER
  }

  static RandomPipeline draw(Random random) {
    int stages = 1 + random.nextInt(3);
    int blocks = random.nextInt(4) == 0 ? 2 : 1;
    boolean warpgroups = random.nextBoolean();
    return new RandomPipeline(
        stages,
        stages + random.nextInt(3),
        random.nextInt(4) == 0 ? 2 : 1,
        blocks,
        blocks > 1 || random.nextBoolean(),
        warpgroups,
        warpgroups && stages > 1 ? random.nextInt(2) : 0,
        Release.values()[random.nextInt(Release.values().length)],
        random.nextInt(3) == 0 ? Slip.NONE : Slip.values()[random.nextInt(Slip.values().length)],
        8);
  }

  boolean isRight() {
    boolean reuses = tiles > stages;
    if (reuses && warpgroups && release == Release.FIRST_THREAD && blocks == 1) {
      return false;
    }
    return switch (slip) {
      case NONE -> true;
      case EARLY_RELEASE, WAIT_FOR_EMPTY -> !reuses;
      // Only a change of proxy needs one, and a wgmma's wait has its own.
      case PROXY_FENCE -> copies ? warpgroups || !reuses : !warpgroups;
      case WAIT_FOR_FULL -> false;
      case LAST_CLUSTER_BARRIER -> blocks == 1;
    };
  }

  /**
   * @param contested whether to add a choice that makes no difference, but leaves no proof
   */
  Program program(boolean contested) {
    Extent cluster = new Extent(blocks, 1, 1);
    return new OneKernel(1, 4 + (long) blocks * tiles * bytes() / 4, ptx(contested))
        .launch(1, cluster, new Extent(consumers * width() + 32, 1, 1), Optional.of(cluster))
        .build();
  }

  /** In the loops %r10 is the tile, %r11 its stage, and %r12 to %r14 the stage's addresses. */
  String ptx(boolean contested) {
    int arrivals =
        blocks
            * consumers
            * switch (release) {
              case EVERY_THREAD -> width();
              case EVERY_WARP -> width() / 32;
              case FIRST_THREAD -> 1;
            };
    String text =
        """
        .shared .align 128 .b8 ring[RING]; .shared .b64 full[STAGES], empty[STAGES];
        mov.u32 %r1, %tid.x; and.b32 %r2, %r1, 31; mov.u32 %r3, %cluster_ctarank; setp.eq.u32 %p1, %r2, 0;
        mov.u32 %r4, ring; mov.u32 %r5, full; mov.u32 %r6, empty; setp.eq.u32 %p2, %r1, 0; mov.u32 %r10, 0;
        """
            + IntStream.range(0, stages)
                .mapToObj(
                    stage ->
                        "@%%p2 mbarrier.init.shared.b64 [%%r5+%d], %d; @%%p2 mbarrier.init.shared.b64 [%%r6+%1$d], %d;\n"
                            .formatted(8 * stage, copies ? 1 : 32, arrivals))
                .collect(Collectors.joining())
            + when(
                contested,
                "mad.lo.u32 %r7, %r3, 2, %r1; setp.lt.u32 %p3, %r7, 2; @%p3 atom.relaxed.gpu.global.exch.b32 %r7, [%out], %r1;\n")
            + (blocks > 1 ? "barrier.cluster.arrive; barrier.cluster.wait;\n" : "bar.sync 0;\n")
            + "setp.lt.u32 %%p3, %%r1, %d; @%%p3 bra CONSUMER;\n".formatted(consumers * width())
            + producer()
            + "bra END;\nCONSUMER:\n"
            + consumer()
            + "END:\n"
            + when(
                blocks > 1 && slip != Slip.LAST_CLUSTER_BARRIER,
                "barrier.cluster.arrive; barrier.cluster.wait;\n");
    return text.replace(
            "NEXT",
            "rem.u32 %r11, %r10, STAGES; mad.lo.u32 %r12, %r11, BYTES, %r4; mad.lo.u32 %r13, %r11, 8, %r5; mad.lo.u32 %r14, %r11, 8, %r6; div.u32 %r15, %r10, STAGES; and.b32 %r15, %r15, 1;")
        .replace(
            "VALUE",
            "add.u32 %r16, %r10, 1; cvt.rn.f32.u32 %r16, %r16; cvt.rn.f16x2.f32 %r16, %r16, %r16;")
        .replace("RING", "" + stages * bytes())
        .replace("PART", "" + bytes() / blocks)
        .replace("BYTES", "" + bytes())
        .replace("STAGES", "" + stages)
        .replace("TILES", "" + tiles);
  }

  /** Every element of a tile is its number, from 1. */
  private String producer() {
    String source = "mad.lo.u32 %r17, %r3, TILES, %r10; mad.wide.u32 %d1, %r17, BYTES, %out;";
    String fill =
        when(
            copies,
            "FILL: VALUE "
                + source
                + " mad.wide.u32 %d1, %r2, 8, %d1;\n"
                + words("st.global.v2.u32 [%%d1+%d], {%%r16, %%r16};", 16)
                + again("FILL")
                + "fence.proxy.async.global; bar.warp.sync -1; mov.u32 %r10, 0; @!%p1 bra END;\n");
    String fence = when(slip != Slip.PROXY_FENCE, "fence.proxy.async;\n");
    String write =
        copies
            ? "mbarrier.arrive.expect_tx.shared.b64 _, [%r13], BYTES;\n"
                + source
                + " mad.lo.u32 %r12, %r3, PART, %r12; cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                + (blocks > 1
                    ? ".multicast::cluster [%r12], [%d1+16], PART, [%r13], 3;\n"
                    : " [%r12], [%d1+16], BYTES, [%r13];\n")
            : "VALUE mad.lo.u32 %r17, %r2, 8, %r12;\n"
                + words("st.shared.v2.u32 [%%r17+%d], {%%r16, %%r16};", 0)
                + fence
                + "mbarrier.arrive.shared.b64 _, [%r13];\n";
    return fill
        + "PRODUCE: NEXT xor.b32 %r15, %r15, 1;\n"
        + when(slip != Slip.WAIT_FOR_EMPTY, await("%r14"))
        + when(copies, fence)
        + write
        + again("PRODUCE");
  }

  private String consumer() {
    int results = warpgroups ? columns / 2 : 4;
    String sums =
        IntStream.range(100, 100 + results)
            .mapToObj(i -> "%r" + i)
            .collect(Collectors.joining(",", "{", "}"));
    String start =
        IntStream.range(100, 100 + results)
                .mapToObj("mov.b32 %%r%d, 0; "::formatted)
                .collect(Collectors.joining())
            + "mov.b32 %r20, 0x3C003C00; and.b32 %r21, %r1, "
            + List.of(0, 31, width() - 1).get(List.of(Release.values()).indexOf(release))
            + "; setp.eq.u32 %p5, %r21, 0;\n";
    boolean early = slip == Slip.EARLY_RELEASE;
    String body =
        warpgroups
            ? "bfe.u32 %r16, %r12, 4, 14; cvt.u64.u32 %d1, %r16; or.b64 %d1, %d1, 0x1000080000;\nwgmma.fence.sync.aligned;\n"
                + "wgmma.mma_async.sync.aligned.m64n%dk16.f32.f16.f16 %s, {%%r20,%%r20,%%r20,%%r20}, %%d1, 1, 1, 1, 0;\n"
                    .formatted(columns, sums)
                + "wgmma.commit_group.sync.aligned;\n"
                + when(early && lag == 0, handBack(0))
                + "wgmma.wait_group.sync.aligned %d;\n".formatted(lag)
                + when(!early || lag > 0, handBack(early ? 0 : lag))
            : when(early, "bar.warp.sync -1; " + handBack(0))
                + "mad.lo.u32 %r16, %r2, 16, %r12; ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r17,%r18}, [%r16];\n"
                + "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 %s, {%%r20,%%r20,%%r20,%%r20}, {%%r17,%%r18}, %1$s;\n"
                    .formatted(sums)
                + when(
                    !early,
                    when(release != Release.EVERY_THREAD, "bar.warp.sync -1; ") + handBack(0));
    return start
        + "CONSUME: NEXT\n"
        + when(slip != Slip.WAIT_FOR_FULL, await("%r13"))
        + body
        + again("CONSUME")
        + when(warpgroups, "wgmma.wait_group.sync.aligned 0;\n")
        + "setp.ne.u32 %%p6, %%r100, %d; @%%p6 trap;\n"
            .formatted(Float.floatToIntBits(8 * tiles * (tiles + 1)));
  }

  private String handBack(int behind) {
    return "setp.ge.and.u32 %%p7, %%r10, %d, %%p5; sub.u32 %%r22, %%r10, %1$d; rem.u32 %%r22, %%r22, STAGES; mad.lo.u32 %%r22, %%r22, 8, %%r6;\n"
            .formatted(behind)
        + (blocks == 1
            ? "@%p7 mbarrier.arrive.shared.b64 _, [%r22];\n"
            : IntStream.range(0, blocks)
                .mapToObj(
                    "mapa.shared::cluster.u32 %%r23, %%r22, %d; @%%p7 mbarrier.arrive.shared::cluster.b64 _, [%%r23];\n"
                        ::formatted)
                .collect(Collectors.joining()));
  }

  private String words(String store, int from) {
    return IntStream.range(0, bytes() / 256)
        .mapToObj(part -> store.formatted(from + 256 * part) + "\n")
        .collect(Collectors.joining());
  }

  private int bytes() {
    return 32 * columns;
  }

  private int width() {
    return warpgroups ? 128 : 32;
  }

  private static String await(String mbarrier) {
    return "{ TRY: mbarrier.try_wait.parity.shared.b64 %p8, ["
        + mbarrier
        + "], %r15; @!%p8 bra TRY; }\n";
  }

  private static String again(String head) {
    return "add.u32 %r10, %r10, 1; setp.lt.u32 %p9, %r10, TILES; @%p9 bra " + head + ";\n";
  }

  private static String when(boolean wanted, String text) {
    return wanted ? text : "";
  }
}
