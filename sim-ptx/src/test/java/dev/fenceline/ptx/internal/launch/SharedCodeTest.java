package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.ThreadView;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.report.Report;
import dev.fenceline.kernel.Order;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharedCodeTest {
  /** Leaves the thread's number in the grid in %r0, and the address of its word in %d0. */
  private static final String OWN_WORD =
      """
      mov.u32 %r1, %ctaid.x;
      mov.u32 %r2, %ntid.x;
      mov.u32 %r3, %tid.x;
      mad.lo.u32 %r0, %r1, %r2, %r3;
      mad.wide.u32 %d0, %r0, 4, %out;
      """;

  private static final String BALLOT_OF_70 =
      OWN_WORD
          + """
          setp.ge.u32 %p0, %r0, 70;
          @%p0 ret;
          setp.lt.u32 %p1, %r0, 70;
          vote.sync.ballot.b32 %r4, %p1, -1;
          popc.b32 %r4, %r4;
          st.global.u32 [%d0], %r4;
          """;

  @Test
  void aFullMachineHasOneCodeForEachGpu() {
    OneKernel kernel = new OneKernel(72, 132 * 1024, OWN_WORD + "st.global.u32 [%d0], %r0;");
    IntStream.rangeClosed(1, 30).forEach(round -> kernel.launch(round, 132, 1024));
    List<Launch> launches = kernel.build().launches();

    assertThat(codes(launches.get(71).blocks().stream())).isOne();
    assertThat(codes(launches.stream().map(launch -> launch.blocks().get(131)))).isEqualTo(72);
  }

  @Test
  void tooManyBlocksAreRefused() {
    OneKernel kernel = new OneKernel(2, 1, "").launch(1, 1 << 19, 1024);
    assertThatThrownBy(() -> kernel.launch(2, 1, 1))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("1,048,576 blocks");
  }

  @Test
  void specialRegistersFollowFromTheIndices() {
    List<String> names =
        List.of(
            ("tid.x tid.y tid.z ctaid.x ctaid.y ctaid.z clusterid.x clusterid.z cluster_ctaid.y"
                    + " cluster_ctarank laneid lanemask_eq lanemask_lt lanemask_le"
                    + " lanemask_gt lanemask_ge")
                .split(" "));
    String body =
        names.stream()
            .map(name -> "mov.u32 %r0, %" + name + ";\nst.global.u32 [%out], %r0;\n")
            .collect(Collectors.joining());
    Program program =
        new OneKernel(1, 1, body)
            .launch(1, new Extent(4, 6, 4), new Extent(3, 4, 5), Optional.of(new Extent(2, 3, 2)))
            .build();
    int block = 3 + 4 * (4 + 6 * 1);
    int thread = 2 + 3 * (3 + 4 * 2);
    Code code = program.launches().get(0).blocks().get(block).threads().get(thread);

    assertThat(
            ThreadView.of(code, program.regions(), 0, block, thread).stream()
                .filter(Store.class::isInstance)
                .map(store -> (int) ((Operand.Constant) ((Store) store).values().get(0)).bits()))
        .containsExactly(2, 3, 2, 3, 4, 1, 1, 0, 1, 1 + 2 * (1 + 3 * 1), 3, 8, 7, 15, -16, -8);
  }

  @Test
  void lanesAreCountedOnlyWhereTheyMayPart() {
    String byWarp =
        BALLOT_OF_70.replace(
            "setp.ge.u32 %p0, %r0, 70;", "shr.u32 %r5, %r0, 5; setp.ge.u32 %p0, %r5, 3;");

    assertThat(new OneKernel(1, 192, BALLOT_OF_70).launch(1, 3, 64).code().instructions())
        .contains(new Instruction.Depart());
    assertThat(new OneKernel(1, 192, byWarp).launch(1, 3, 64).code().instructions())
        .doesNotContain(new Instruction.Depart());
  }

  @Test
  void aVoteDoesNotWaitForLanesThatHaveLeft() {
    Report report =
        new OneKernel(1, 96, BALLOT_OF_70)
            .launch(1, 2, 48)
            .expect(
                0, LongStream.range(0, 96).map(i -> i < 32 ? 32 : i < 48 ? 16 : i < 70 ? 22 : 0))
            .check();
    assertThat(report.verdict()).as(report::text).isEqualTo(Verdict.PASS);
  }

  @Test
  void aVoteWaitsForALaneThatWaitsForIt() {
    String body =
        OWN_WORD
            + """
            setp.ne.u32 %p0, %r0, 0;
            @%p0 bra after;
            vote.sync.ballot.b32 %r4, %p0, -1;
            after:
            bar.sync 0;
            """;
    assertThat(new OneKernel(1, 2, body).launch(1, 1, 2).check().text())
        .containsIgnoringCase("hang")
        .startsWith("FAIL");
  }

  @Test
  void aWarpBarrierIsKnownAsOneThoughItsIdIsComputed() {
    assertThat(new OneKernel(1, 1, "bar.warp.sync -1;").launch(1, 1, 64).code().instructions())
        .filteredOn(Barrier.class::isInstance)
        .map(barrier -> InstructionOrdering.of(barrier).kind())
        .containsExactly(InstructionOrdering.Kind.WARP_BARRIER);
  }

  @Test
  void aSpinPollsOnlyTheFlagThatItTakesFromATable() {
    String body =
        """
        mov.u32 %r0, %tid.x;
        spin:
        mad.wide.u32 %d0, %r0, 8, %all;
        ld.global.u64 %d1, [%d0];
        ld.acquire.sys.global.u32 %r1, [%d1];
        setp.eq.u32 %p0, %r1, 0;
        @%p0 bra spin;
        """;
    List<Instruction> code = new OneKernel(2, 1, body).launch(1, 1, 2).code().instructions();
    Branch again =
        (Branch) code.stream().filter(Branch.class::isInstance).findFirst().orElseThrow();

    assertThat(code.subList(again.destination(), code.indexOf(again)))
        .filteredOn(Load.class::isInstance)
        .map(load -> ((Load) load).mode().order())
        .containsExactly(Order.ACQUIRE);
  }

  @Test
  void registersAreReusedButNotWhileOneMayBeUnset() {
    String sums =
        IntStream.range(10, 200)
            .mapToObj(i -> "add.u32 %r" + (i + 1) + ", %r" + i + ", 1;\n")
            .collect(Collectors.joining());
    String body =
        OWN_WORD
            + "mov.u32 %r10, %r0;\n"
            + sums
            + """
            setp.eq.u32 %p0, %r0, 1;
            @%p0 add.u32 %r5, %r0, 999;
            selp.u32 %r7, %r5, 0, %p0;
            add.u32 %r6, %r7, %r200;
            st.global.u32 [%d0], %r6;
            """;

    assertThat(new OneKernel(1, 2, body).launch(1, 1, 2).code().registers()).isLessThan(10);
    Report report =
        new OneKernel(1, 2, body).launch(1, 1, 2).expect(0, LongStream.of(190, 1191)).check();
    assertThat(report.verdict()).as(report::text).isEqualTo(Verdict.PASS);
  }

  private static int codes(Stream<Launch.Block> blocks) {
    Set<Code> distinct = Collections.newSetFromMap(new IdentityHashMap<>());
    blocks.forEach(block -> distinct.addAll(block.threads()));
    return distinct.size();
  }
}
