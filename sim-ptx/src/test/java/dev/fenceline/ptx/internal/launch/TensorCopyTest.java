package dev.fenceline.ptx.internal.launch;

import static dev.fenceline.ptx.internal.launch.TensorKernel.matrix;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.tile.TensorMap;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tensor copies and their maps, in every engine. */
class TensorCopyTest {
  private static final int U32 = 2;
  private static final int F32 = 7;

  private static final String START =
      """
      .shared .align 1024 .b8 tile[1024]; .shared .align 8 .b8 full[8];
      mov.u32 %r1, tile; mov.u32 %r2, full; mov.u32 %r3, %ctaid.x; mov.u32 %r4, %tid.x;
      """;

  private static String load(String map, int column, int row, int bytes) {
    return """
        mbarrier.init.shared.b64 [%%r2], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%%r2], %s;
        cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%%r1], [%s, {%s, %s}], [%%r2];
        { TRY: mbarrier.try_wait.parity.shared.b64 %%p1, [%%r2], 0; @!%%p1 bra TRY; }
        """
        .formatted(bytes, map, column, row);
  }

  private static String dump(int bytes) {
    return """
        cp.async.bulk.global.shared::cta.bulk_group [%%out], [%%r1], %s;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
        """
        .formatted(bytes);
  }

  @ParameterizedTest
  @CsvSource({"0, 4, 0", "1, 8, 1", "2, 16, 3", "3, 32, 7"})
  void aSwizzleMovesChunksByTheirRowOf128Bytes(int swizzle, int columns, int mask) {
    int words = 8 * columns;
    new TensorKernel(
            words,
            matrix(U32, columns, 8, columns, 8, swizzle),
            START + load("%from", 0, 0, 4 * words) + dump(4 * words))
        .launch(1, 1, 1)
        .expect(LongStream.range(0, words).map(word -> 1 + (word ^ (word / 32 & mask) * 4)))
        .holds("pass");
  }

  @Test
  void aVariableIsOnlyAsAlignedAsItDeclares() {
    String body = load("%from", 0, 0, 256) + dump(256);
    new TensorKernel(
            64, matrix(U32, 8, 8, 8, 8, 1), START.replace("align 1024", "align 128") + body)
        .launch(1, 1, 1)
        .expect(LongStream.range(0, 64).map(word -> 1 + (word ^ (1 - word / 32) * 4)))
        .holds("pass");
    new TensorKernel(64, matrix(U32, 8, 8, 8, 8, 1), START.replace("align 1024", "align 64") + body)
        .launch(1, 1, 1)
        .holds("misuse");
  }

  @Test
  void aLoadFillsWhatLiesOutsideAndCountsIt() {
    new TensorKernel(16, matrix(U32, 4, 4, 8, 2, 0), START + load("%from", -4, 3, 64) + dump(64))
        .launch(1, 1, 1)
        .expect(LongStream.of(0, 0, 0, 0, 13, 14, 15, 16, 0, 0, 0, 0, 0, 0, 0, 0))
        .holds("pass");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "2d | [%to, {0, 3}]       | pass",
        "2d | [%to, {0, -1}]      | misuse",
        "2d | [%to, {1, 3}]       | misuse",
        "3d | [%to, {0, 3, 0}]    | misuse",
        "2d | [%in, {0, 3}]       | misuse"
      })
  void aStoreDropsWhatLiesOutside(String rank, String box, String expected) {
    String store =
        "cp.async.bulk.tensor.%s.global.shared::cta.bulk_group %s, [%%r1]; cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"
            .formatted(rank, box);
    new TensorKernel(16, matrix(U32, 4, 4, 4, 2, 0), START + load("%from", 0, 0, 32) + store)
        .launch(1, 1, 1)
        .expect(LongStream.range(0, 16).map(word -> Math.max(0, word - 11)))
        .holds(expected);
  }

  @ParameterizedTest
  @CsvSource({"2, 0, pass", "33, 0, race", "2, %r4, race"})
  void onlyTheLanesOfAWarpMayRepeatAStore(int threads, String row, String expected) {
    String body =
        """
        setp.eq.u32 %%p1, %%r4, 0; @%%p1 st.shared.v4.u32 [%%r1], {1, 2, 3, 4}; @%%p1 st.shared.v4.u32 [%%r1+16], {5, 6, 7, 8};
        fence.proxy.async; bar.sync 0;
        cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%%to, {0, %s}], [%%r1];
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
        """
            .formatted(row);
    new TensorKernel(16, matrix(U32, 4, 4, 4, 2, 0), START + body)
        .launch(1, threads, 1)
        .holds(expected);
  }

  /** As on an H100. Padding that the buffer lacks is no fault, since an allocation has it. */
  @ParameterizedTest
  @CsvSource({"8", "6"})
  void aStoreWritesAllOfTheLast16BytesOfARow(int words) {
    String body =
        START
            + """
        st.shared.v4.u32 [%r1], {1, 2, 3, 4}; st.shared.v4.u32 [%r1+16], {5, 6, 7, 8}; fence.proxy.async;
        cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%to, {0}], [%r1];
        cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;
        """;
    LongFunction<TensorMap.Tiled> five =
        address ->
            new TensorMap.Tiled(
                U32, address, List.of(5L), List.of(), List.of(12L), List.of(1L), 0, 0, 0);
    new TensorKernel(words, five, body)
        .launch(1, 1, 1)
        .expect(LongStream.rangeClosed(1, words))
        .holds("pass");
  }

  @Test
  void aRaceOnLargeTilesIsExplainedFromASampleOfThem() {
    String store =
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%to, {0, 0}], [%r1]; cp.async.bulk.commit_group;\n";
    String refill =
        load("%from", 0, 256, 32768)
            .replace("mbarrier.init", "mbarrier.inval.shared.b64 [%r2]; mbarrier.init");
    String body =
        START.replace("tile[1024]", "tile[32768]")
            + load("%from", 0, 0, 32768)
            + store
            + refill
            + "cp.async.bulk.wait_group 0;";
    Program program =
        new TensorKernel(16384, matrix(U32, 32, 512, 32, 256, 3), body).launch(1, 1, 1).build();
    Report report = Verifier.check(program, Options.DEFAULT.withEnough(Options.FIRST_FAILURE));
    assertThat(Verdicts.of(report)).isEqualTo("race");
    assertThat(report.findings().get(0).links().get(0).toString()).contains("wait_group.read");
    assertThat(report.notes()).anyMatch(note -> note.contains("most bytes of each tile"));
  }

  @ParameterizedTest
  @CsvSource({"add, add, 2, pass", "max, max, 1, pass", "add, '', 0, race"})
  void reductionsOfSeveralBlocksNeedNoOrder(
      String first, String second, int times, String expected) {
    String body =
        START
            + load("%from", 0, 0, 16)
            + """
            setp.eq.u32 %%p2, %%r3, 0;
            @%%p2 %s [%%to, {0, 0}], [%%r1];
            @!%%p2 %s [%%to, {0, 0}], [%%r1];
            cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;
            """
                .formatted(reduction(first), reduction(second));
    TensorKernel kernel = new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), body).launch(2, 1, 1);
    (times == 0 ? kernel : kernel.expect(LongStream.rangeClosed(1, 4).map(word -> times * word)))
        .holds(expected);
  }

  @Test
  void aReductionDoesNotHideItsThreadsEarlierStore() {
    String box = " [%to, {0, 0}], [%r1]; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;\n";
    String body =
        START
            + load("%from", 0, 0, 16)
            + "setp.eq.u32 %p2, %r3, 0; @%p2 "
            + reduction("")
            + box
            + reduction("add")
            + box;
    new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), body).launch(2, 1, 1).holds("race");
  }

  /** Three terms of which each order rounds alike only if they are exact. */
  @ParameterizedTest
  @CsvSource({"0f40000000, 0x40800000, true", "0f4B800000, 0x4B800001, false"})
  void aFloatSumIsProvedOnlyIfNoOrderRounds(String last, String sum, boolean exact) {
    String body =
        START
            + """
            setp.eq.u32 %%p2, %%r3, 2; selp.f32 %%r5, %s, 0f3F800000, %%p2;
            st.shared.v4.u32 [%%r1], {%%r5, %%r5, %%r5, %%r5}; fence.proxy.async;
            %s [%%to, {0, 0}], [%%r1];
            cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;
            """
                .formatted(last, reduction("add"));
    TensorKernel kernel =
        new TensorKernel(4, matrix(F32, 4, 1, 4, 1, 0), body)
            .launch(3, 1, 1)
            .expect(LongStream.generate(() -> Long.decode(sum)).limit(4));
    assertThat(LoopPropertyTest.prover().prove(kernel.build()) instanceof Attempt.Proved)
        .isEqualTo(exact);
  }

  private static String reduction(String operator) {
    return operator.isEmpty()
        ? "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group"
        : "cp.reduce.async.bulk.tensor.2d.global.shared::cta." + operator + ".bulk_group";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "acquire.sys [%stored] | pass",
        "acquire.gpu [%stored] | misuse",
        "acquire.sys [%out]    | misuse",
        "release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%stored] | misuse"
      })
  void aMapThatTheHostStoredNeedsAnAcquire(String fence, String expected) {
    String acquire = "fence.proxy.tensormap::generic." + fence + ", 128;\n";
    new TensorKernel(16, matrix(U32, 4, 4, 4, 1, 0), START + acquire + load("%stored", 0, 0, 16))
        .launch(1, 1, 1)
        .holds(expected);
  }

  @ParameterizedTest
  @CsvSource({"bar.sync 0;, pass", "'', misuse"})
  void oneThreadAcquiresForItsBlockIfTheOthersFollowIt(String barrier, String expected) {
    String body =
        START
            + """
            setp.eq.u32 %p2, %r4, 0;
            @!%p2 fence.proxy.tensormap::generic.acquire.sys [%stored], 128;
            """
            + barrier
            + "@!%p2 ret;"
            + load("%stored", 0, 0, 16);
    Program program =
        new TensorKernel(16, matrix(U32, 4, 4, 4, 1, 0), body).launch(1, 2, 1).build();
    assertThat(Verdicts.of(Verifier.check(program, Options.DEFAULT))).isEqualTo(expected);
  }

  /** Block 0 points the map at a later row, and block 1 uses it. */
  @ParameterizedTest
  @CsvSource({"gpu, gpu, pass", "cta, gpu, race", "gpu, cta, race", "'', sys, race"})
  void aChangedMapNeedsBothFences(String release, String acquire, String expected) {
    String body =
        START
            + """
            setp.eq.u32 %%p2, %%r3, 0; @!%%p2 bra USE;
            add.u64 %%d1, %%in, 16;
            tensormap.replace.tile.global_address.global.b1024.b64 [%%stored], %%d1;
            %s st.release.gpu.u32 [%%out+16], 1; ret;
            USE: ld.acquire.gpu.u32 %%r5, [%%out+16]; setp.eq.u32 %%p3, %%r5, 0; @%%p3 bra USE;
            fence.proxy.tensormap::generic.acquire.%s [%%stored], 128;
            """
                .formatted(
                    release.isEmpty()
                        ? ""
                        : "fence.proxy.tensormap::generic.release." + release + ";",
                    acquire)
            + load("%stored", 0, 0, 16)
            + dump(16);
    TensorKernel kernel = new TensorKernel(8, matrix(U32, 4, 1, 4, 1, 0), body).launch(2, 1, 1);
    if (expected.equals("pass")) {
      kernel.expect(LongStream.of(5, 6, 7, 8, 1, 0, 0, 0));
    }
    Report report = kernel.holds(expected);
    assertThat(report.findings())
        .allMatch(found -> found.toString().contains("fence.proxy.tensormap"));
  }

  @ParameterizedTest
  @CsvSource({"cp.async.bulk.wait_group.read 0;, pass", "'', race"})
  void aMapMayChangeOnceItsCopiesHaveReadIt(String wait, String expected) {
    String body =
        START
            + """
            st.shared.v4.u32 [%%r1], {1, 2, 3, 4}; fence.proxy.async;
            fence.proxy.tensormap::generic.acquire.sys [%%stored], 128;
            cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%%stored, {0, 0}], [%%r1];
            cp.async.bulk.commit_group; %s
            tensormap.replace.tile.box_dim.global.b1024.b32 [%%stored], 0, 4;
            cp.async.bulk.wait_group 0;
            """
                .formatted(wait);
    new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), body).launch(1, 1, 1).holds(expected);
  }

  @Test
  void aMapThatAKernelCopiedNeedsNoSystemScope() {
    String copy =
        IntStream.range(0, 16)
            .mapToObj(
                word ->
                    "ld.param.u64 %%d1, [to+%d]; st.global.u64 [%%stored+%1$d], %%d1;\n"
                        .formatted(8 * word))
            .collect(Collectors.joining());
    String fences =
        "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%stored], 128;";
    new TensorKernel(
            4, matrix(U32, 4, 1, 4, 1, 0), START + copy + fences + load("%stored", 0, 0, 16))
        .launch(1, 1, 1)
        .holds("pass");
  }

  @Test
  void aReleaseInTheReadersBlockIsTooLate() {
    String body =
        START
            + """
            setp.eq.u32 %p2, %r3, 0; @!%p2 bra USE;
            tensormap.replace.tile.global_address.global.b1024.b64 [%stored], %in;
            st.release.gpu.u32 [%out], 1; ret;
            USE: ld.acquire.gpu.u32 %r5, [%out]; setp.eq.u32 %p3, %r5, 0; @%p3 bra USE;
            fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%stored], 128;
            """
            + load("%stored", 0, 0, 16);
    new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), body).launch(2, 1, 1).holds("race");
  }

  /** The first launch, which has two threads, changes the map. */
  @ParameterizedTest
  @CsvSource({"'', true", "fence.proxy.tensormap::generic.release.gpu;, false"})
  void onlyAReadingLetsTheEndOfALaunchReleaseAMap(String release, boolean relies) {
    String body =
        START
            + """
            mov.u32 %%r5, %%ntid.x; setp.eq.u32 %%p2, %%r5, 1; @%%p2 bra USE; setp.eq.u32 %%p3, %%r4, 0;
            @%%p3 tensormap.replace.tile.global_address.global.b1024.b64 [%%stored], %%in; %s ret;
            USE: fence.proxy.tensormap::generic.acquire.gpu [%%stored], 128;
            """
                .formatted(release)
            + load("%stored", 0, 0, 16);
    Function<Grounds, TensorKernel> kernel =
        grounds ->
            new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), body, grounds)
                .launch(1, 2, 1)
                .launch(1, 1, 1);
    Grounds usual = Grounds.usual();
    kernel.apply(usual).holds("pass");
    assertThat(usual.asked().contains(Assumption.LAUNCHES_RELEASE_MAPS)).isEqualTo(relies);
    assertThat(strictly(kernel)).isEqualTo(relies ? "race" : "pass");
  }

  @ParameterizedTest
  @CsvSource({
    "5, bar.warp.sync -1;, pass, pass",
    "5, '', race, race",
    "0, '', pass, race",
    "0, @!%p2 ret;, misuse, misuse"
  })
  void theCopyOfAMapFollowsNoOtherLane(int writer, String between, String usual, String strict) {
    String body =
        START
            + """
            .shared .align 128 .b8 map[128]; mov.u32 %%r6, map; mad.lo.u32 %%r7, %%r4, 4, %%r6;
            mad.wide.u32 %%d1, %%r4, 4, %%stored; ld.global.u32 %%r8, [%%d1]; st.shared.u32 [%%r7], %%r8; bar.warp.sync -1;
            setp.eq.u32 %%p2, %%r4, %s; @%%p2 tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%%r6], %%in; %s
            tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%%stored], [%%r6], 128;
            setp.ne.u32 %%p3, %%r4, 9; @%%p3 ret;
            fence.proxy.tensormap::generic.acquire.gpu [%%stored], 128;
            """
                .formatted(writer, between)
            + load("%stored", 0, 0, 16);
    Function<Grounds, TensorKernel> kernel =
        grounds -> new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), body, grounds).launch(1, 32, 1);
    kernel.apply(Grounds.usual()).holds(usual);
    assertThat(strictly(kernel)).isEqualTo(strict);
  }

  private static String strictly(Function<Grounds, TensorKernel> kernel) {
    Program program = Grounds.read(grounds -> kernel.apply(grounds).build());
    return Verdicts.of(
        Verifier.check(program, Options.DEFAULT.withoutFollowUps().withStrict(true)));
  }

  /** As nvcc makes of a parameter that lacks {@code __grid_constant__}. */
  @Test
  void aMapInLocalMemoryIsAMisuse() {
    String copy =
        IntStream.range(0, 16)
            .mapToObj(
                word ->
                    "ld.param.u64 %%d1, [from+%d]; st.local.u64 [own+%1$d], %%d1;\n"
                        .formatted(8 * word))
            .collect(
                Collectors.joining(
                    "",
                    ".local .align 64 .b8 own[128];",
                    "mov.u64 %d2, own; cvta.local.u64 %d2, %d2;"));
    Report report =
        new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), START + copy + load("%d2", 0, 0, 16))
            .launch(1, 1, 1)
            .holds("misuse");
    assertThat(report.findings().toString()).contains("__grid_constant__");
  }

  /** The dynamic memory is the next variable, and lies less than 20 KiB on. */
  @ParameterizedTest
  @CsvSource({"%r6, pass", "%r1+20480, misuse"})
  void besideDescriptorsAnOverrunReachesNoNeighbour(String address, String expected) {
    String body =
        """
        .shared .align 1024 .b8 tile[1024]; .extern .shared .align 1024 .b8 rest[];
        mov.u32 %%r1, tile; mov.u32 %%r6, rest; st.shared.u32 [%s], 1;
        ld.global.u32 %%r2, [%%out]; setp.eq.u32 %%p1, %%r2, 0; @%%p1 ret;
        cvt.u64.u32 %%d1, %%r1;
        wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%%r8, %%r9, %%r10, %%r11}, %%d1, %%d1, 0, 1, 1, 0, 0;
        """
            .formatted(address);
    new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), body).launch(1, 1, 1, 65536).holds(expected);
  }

  /** Either order of the two sums is exact, but for what the atomic has added. */
  @ParameterizedTest
  @CsvSource({"0x4B800001", "0x4B800002"})
  void aFloatSumCountsTheAtomicsBeforeIt(String sum) {
    String add =
        reduction("add")
            + " [%to, {0, 0}], [%r1]; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;\n";
    String body =
        START
            + """
            setp.eq.u32 %%p2, %%r3, 0; selp.f32 %%r5, 0f3F800000, 0f40000000, %%p2;
            st.shared.v4.u32 [%%r1], {%%r5, %%r5, %%r5, %%r5}; fence.proxy.async;
            @!%%p2 bra MEET; %s atom.global.exch.b32 %%r6, [%%out], 0f4B800000;
            MEET: barrier.cluster.arrive; barrier.cluster.wait; fence.proxy.async; %1$s
            """
                .formatted(add);
    TensorKernel kernel =
        new TensorKernel(4, matrix(F32, 4, 1, 4, 1, 0), body)
            .launch(2, 1, 2)
            .expect(LongStream.of(Long.decode(sum), 0x40800000, 0x40800000, 0x40800000));
    assertThat(LoopPropertyTest.prover().prove(kernel.build()))
        .isNotInstanceOf(Attempt.Proved.class);
  }

  @Test
  void aBlockMustNotEndWhileItsLoadRuns() {
    String body = START + load("%from", 0, 0, 16).replaceAll("\\{ TRY.*", "");
    new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), body).launch(1, 1, 1).holds("misuse");
  }

  @Test
  void aReductionIntoSharedMemoryIsRefused() {
    String body =
        START
            + "cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.u32 [%r1], [%r1+16], 16, [%r2];";
    assertThatThrownBy(
            () -> new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), body).launch(2, 1, 2).build())
        .hasMessageContaining("cp.reduce.async.bulk");
  }

  @Test
  void whatIsNotModelledIsNamed() {
    Report report =
        new TensorKernel(64, matrix(U32, 8, 8, 4, 1, 3), START + load("%from", 0, 0, 16))
            .launch(1, 1, 1)
            .holds("inconclusive");
    assertThat(report.caveats()).anyMatch(caveat -> caveat.contains("shorter than its swizzle"));
  }

  @ParameterizedTest
  @CsvSource({"'st.shared.u32 [%r1+1024], 1;', tile", "'st.shared.u32 [%r2-4], 1;', full"})
  void aStrayOffsetStaysWithItsVariable(String store, String variable) {
    Report report =
        new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), START + store)
            .launch(1, 1, 1)
            .holds("misuse");
    assertThat(report.findings().get(0).toString()).contains("of " + variable);
  }

  @Test
  void bit24OfASharedAddressIsTheRank() {
    String body =
        START
            + """
            barrier.cluster.arrive; barrier.cluster.wait;
            xor.b32 %r5, %r1, 0x1000000; add.u32 %r6, %r3, 7; st.shared::cluster.u32 [%r5], %r6;
            barrier.cluster.arrive; barrier.cluster.wait;
            ld.shared.u32 %r7, [%r1]; shr.u32 %r8, %r1, 24;
            mad.wide.u32 %d1, %r3, 8, %out; st.global.v2.u32 [%d1], {%r7, %r8};
            """;
    new TensorKernel(4, matrix(U32, 4, 1, 4, 1, 0), body)
        .launch(2, 1, 2)
        .expect(LongStream.of(8, 0, 7, 1))
        .holds("pass");
  }
}
