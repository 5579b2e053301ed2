package dev.fenceline.ptx.internal.litmus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Question.Column;
import dev.fenceline.internal.program.Question.Formula;
import dev.fenceline.internal.program.Question.Quantifier;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class LitmusReaderTest {
  private static final String CLEAN =
      """
      PTX sample
      { x=16; P1:r2=-3; y @ generic aliases x }
      P0@cta 0,gpu 0 | P1@cta 1,gpu 0;
      st.weak x, 1 | WAIT:;
      fence.sc.sys | ld.acquire.gpu r0, f;
      st.release.gpu f, 1 | beq r0, 0, WAIT;
      exists (P1:r0 == 1 /\\ ~(y == 16))
      """;

  private static List<Code> threads(Program program) {
    return program.launches().stream()
        .flatMap(launch -> launch.blocks().stream())
        .flatMap(block -> block.threads().stream())
        .toList();
  }

  private static List<Object> meaning(String text) {
    Program program = Samples.read(text);
    Question question = program.question();
    return List.of(
        program.name(),
        program.regions(),
        threads(program).stream().map(Code::instructions).toList(),
        question.quantifier(),
        question.condition(),
        question.columns());
  }

  private static List<Instruction> decoded(String cell) {
    return threads(Samples.read("PTX t {} P0@cta 0,gpu 0;" + cell + ";")).get(0).instructions();
  }

  private static Question question(String text) {
    return Samples.read("PTX t { x=0; y=0 } P0@cta 0,gpu 0; " + text).question();
  }

  static Stream<String> untidy() {
    return Stream.of(
        "\uFEFF" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " // note\r"),
        "\n\n" + CLEAN.replace("\n", " \t\n\n"),
        CLEAN.replace(" ", "\u00A0"),
        "// größe\n" + CLEAN.replace("\n", " // 同期 { ; | \"\n"),
        CLEAN.replace("|", "/* | ; \n */ | (* é *) \"; 🙂\""),
        CLEAN.replace(
            "sample", "sample \"with { braces }\n on two lines\"\nCycle=Rfe (Fre) 5\" disk"),
        CLEAN.replace("16", "0X10").replace("-3", "-0x3"),
        CLEAN.replace("-3", "0xFFFFFFFFFFFFFFFD").replace("16", "\"16\""),
        CLEAN
            .replace("PTX", "ptx")
            .replace("exists", "EXISTS")
            .replace("~", "Not")
            .replace("beq", "BEQ"),
        CLEAN
            .replace("st.weak", "St.WEAK")
            .replace("gpu", "GPU")
            .replace("generic aliases", "Generic ALIASES"),
        CLEAN.replace("r0", "R0").replace("P1", "p1"),
        CLEAN.replace("P1:", "1: ").replace("==", "=").replace(" }", "; };"),
        CLEAN
            .replace("fence.sc.sys", "membar.sys")
            .replace("acquire.gpu r0, f", "gpu.acquire r0, [f]"));
  }

  @ParameterizedTest
  @MethodSource("untidy")
  void readsAsTheCleanFileDoes(String text) {
    assertThat(meaning(text)).isEqualTo(meaning(CLEAN));
  }

  @Test
  void lowersInitialValuesAndBranches() {
    Code code = threads(Samples.read(CLEAN)).get(1);
    Operand flag = new Operand.Constant(Region.address(2, 0));
    assertThat(code.instructions())
        .containsExactly(
            new Instruction.Compute(
                0, Operator.MOVE, Type.S64, new Operand.Constant(-3), Operand.ZERO, Operand.ZERO),
            new Instruction.Load(List.of(1), Type.S64, flag, Mode.of(Order.ACQUIRE, Scope.GPU)),
            new Instruction.Compute(
                2, Operator.EQ, Type.S64, new Operand.Register(1), Operand.ZERO, Operand.ZERO),
            new Instruction.Branch(new Operand.Register(2), 1));
    assertThat(code.sites().at(1).frames())
        .containsExactly(
            new Site.Frame("t.litmus", 5, "P1", "ld.acquire.gpu r0, f", "some folder/t.litmus"));
  }

  @Test
  void decodesQualifiersAndOperandOrder() {
    Operand x = new Operand.Constant(Region.address(0, 0));
    assertThat(decoded("st.volatile x, 1")).isEqualTo(decoded("st.relaxed.sys x, 1"));
    assertThat(decoded("membar.gl")).containsExactly(new Instruction.Fence(Order.SC, Scope.GPU));
    assertThat(decoded("ld r0, 5")).isEqualTo(decoded("mov r0, 5"));
    assertThat(decoded("suatom.acq_rel.cluster.cas r0, x, 0, 1"))
        .containsExactly(
            new Instruction.Atomic(
                0,
                Operator.CAS,
                Type.S64,
                x,
                Operand.ONE,
                Operand.ZERO,
                new Mode(Order.ACQ_REL, Scope.CLUSTER, Proxy.SURFACE)));
  }

  @Test
  void onlyAGenericAliasIsANewAddress() {
    Program program =
        Samples.read(
            """
            PTX t { z @ generic aliases t; t @ texture aliases y; y @ generic aliases x; x=5; w=x }
            P0@cta 0,gpu 0; ld.weak r0, t; exists z == 5
            """);
    assertThat(program.regions()).extracting(Region::name).containsExactly("x", "w", "y", "z");
    assertThat(program.regions()).extracting(Region::aliasOf).containsExactly(-1, -1, 0, 0);
    assertThat(program.regions().get(1).initialBits(0, 8)).isEqualTo(5);
    assertThat(threads(program).get(0).instructions())
        .containsExactly(
            new Instruction.Load(
                List.of(0), Type.S64, new Operand.Constant(Region.address(2, 0)), Mode.WEAK));
    assertThat(program.question().columns()).containsExactly(new Column.Memory("z", 0));
  }

  @Test
  void placesThreadsAndOrdersColumns() {
    Program program =
        Samples.read(
            """
            PTX t { b=0; a=0; 0:r10=0; 0:r2=0; 3:r0=0 }
            P0@cta 0,gpu 2 | P1@cta 0,gpu 0 | P2@cta 4,cluster 0,gpu 0 | P3@cta 5,cluster 0,gpu 0 | P4@cta 0,gpu 0;
            locations [b; P3:r0] filter P0:r10 == 0 exists a == P0:r2
            """);
    Threads threads = new Threads(program);
    assertThat(IntStream.range(0, 4).mapToObj(t -> threads.distance(t, t + 1)))
        .containsExactly(Scope.CTA, Scope.GPU, Scope.CLUSTER, Scope.SYS);
    assertThat(program.question().columns())
        .containsExactly(
            new Column.Register("P0:r2", 1, 0, 0, 1),
            new Column.Register("P0:r10", 1, 0, 0, 0),
            new Column.Register("P3:r0", 0, 2, 0, 0),
            new Column.Memory("a", 1),
            new Column.Memory("b", 0));
  }

  /** Each barrier is shown as id/members/quorum, with a k if it has a key. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          B 1        | B 1        | B 2        # 1/2/0 1/2/0 2/1/0
          B 1, 7     | B 1, 8     | B 1, r1    # 1/2/0 2/1/0 1/2/0
          B 1, 7     | B 1, 8     | B 2        # 1/1/0 3/1/0 2/1/0
          B 1        | B 1, 0     | B 1        # 1/2/0 2/1/0 1/2/0
          B 1, r0    | B 1, 7     |            # 1/2/0k 1/2/0k
          B 1, 1, 2  | B 1, 1, 2  | B 1, 1, 2  # 1/3/2 1/3/2 1/3/2
          B 1, 1, 2  | B 1, 1, 2  |            # 1/2/0 1/2/0
          B 1, 1, 3  | B 1, 1, 3  |            # 1/3/0 1/3/0
          B 1, r0, 2 | B 1, 1, 2  |            # 1/2/2k 1/2/2k
          """)
  void countsABarriersMembers(String row, String expected) {
    Program program =
        Samples.read(
            "PTX t { P2:r1=7 } P0@cta 0,gpu 0 | P1@cta 0,gpu 0 | P2@cta 0,gpu 0; ld.weak r0, x | | ;"
                + row.replace("B", "bar.cta.sync")
                + ";");
    List<String> barriers = new ArrayList<>();
    for (Code code : threads(program)) {
      for (Instruction instruction : code.instructions()) {
        if (instruction instanceof Instruction.Barrier barrier) {
          barriers.add(
              ((Operand.Constant) barrier.id()).bits()
                  + "/"
                  + ((Operand.Constant) barrier.members()).bits()
                  + "/"
                  + barrier.quorum()
                  + (barrier.key().equals(Operand.ZERO) ? "" : "k"));
        }
      }
    }
    assertThat(String.join(" ", barriers)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "x < y, true",
    "y < x, false",
    "x <= -1, true",
    "y <= x, false",
    "y > x, true",
    "x > x, false",
    "x >= x, true",
    "x >= y, false",
    "x != y, true",
    "x == -1 \\/ y == 0 /\\ y == 9, true",
    "~x == -1 /\\ y == 0, false",
    "~~(x == -1 /\\ y == 2), true"
  })
  void evaluatesFormulas(String formula, boolean expected) {
    Question question = question("locations [x; y] exists " + formula);
    assertThat(question.condition().holdsIn(List.of(-1L, 2L))).isEqualTo(expected);
  }

  @Test
  void keepsTheConditionAsWritten() {
    Question question = question("~exists\n  (x == 1 (* why *) /\\ y=2);");
    assertThat(question.quantifier()).isEqualTo(Quantifier.NOT_EXISTS);
    assertThat(question.text()).isEqualTo("~exists (x == 1 /\\ y=2)");
  }

  @Test
  void longChainsNeedNoStack() {
    Formula chain =
        question("forall " + "(x == 0) /\\ ".repeat(20_000) + "~".repeat(20_001) + "y == 0")
            .condition();
    assertThat(chain.holdsIn(List.of(0L, 1L))).isTrue();
    assertThat(chain.holdsIn(List.of(0L, 0L))).isFalse();
    String aliases =
        IntStream.range(0, 20_000)
            .mapToObj(i -> "a" + i + " @ surface aliases a" + (i + 1))
            .collect(Collectors.joining(";"));
    assertThat(Samples.read("PTX t {" + aliases + "} P0@cta 0,gpu 0;").regions()).hasSize(1);
  }

  @Test
  void nestingStopsAt64() {
    assertThat(question("exists " + "(".repeat(64) + "x == 0" + ")".repeat(64)).columns())
        .hasSize(1);
    for (int depth : List.of(65, 100_000)) {
      assertThatThrownBy(
              () -> question("exists " + "(".repeat(depth) + "x == 0" + ")".repeat(depth)))
          .isInstanceOf(BadInputException.class)
          .hasMessageContaining("nesting is deeper than the limit of 64");
    }
  }
}
