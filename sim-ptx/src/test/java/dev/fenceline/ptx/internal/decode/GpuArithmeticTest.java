package dev.fenceline.ptx.internal.decode;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.launch.Call;
import dev.fenceline.ptx.internal.launch.Datum;
import dev.fenceline.ptx.internal.launch.Extent;
import dev.fenceline.ptx.internal.launch.ProgramBuilder;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceText;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Every exact instruction gives what a GPU gave, for the same random operands. */
class GpuArithmeticTest {
  private static final String KERNEL =
      """
      .entry k(.param .u64 at) {
        .reg .b64 l<6>;
        ld.param.u64 l5, [at];
        ld.volatile.global.v4.u64 {l1, l2, l3, l4}, [l5];
        %s
        st.global.u64 [l5], l0;
      }
      """;

  @Test
  void agreesWithTheRecording() throws IOException {
    Map<Type, List<long[]>> operands =
        Form.FLAVOURS.stream().collect(Collectors.toMap(type -> type, Form::operands));
    assertThat(Form.all())
        .hasSizeGreaterThan(500)
        .filteredOn(form -> digest(form, operands.get(form.flavour())) != form.digest())
        .map(Form::text)
        .isEmpty();
  }

  private static long digest(Form form, List<long[]> operands) {
    Code code = decode(form);
    long digest = 0;
    for (long[] row : operands) {
      long result = run(code, row);
      digest =
          (digest
                  ^ (form.givesDouble() && Double.isNaN(Double.longBitsToDouble(result))
                      ? -1
                      : result))
              * Form.MULTIPLIER;
      digest ^= digest >>> 29;
    }
    return digest;
  }

  static Code decode(Form form) {
    PtxModule module = PtxModule.read("k.ptx", KERNEL.formatted(form.snippet()));
    Routine kernel = module.kernels().get(0);
    ProgramBuilder builder = new ProgramBuilder(module, new Machine(1, 1));
    Datum at = new Datum.Pointer(builder.memory().buffer("at", Type.U64, gpu -> 4).address(0));
    builder.launch(
        new Call(
            kernel,
            0,
            0,
            1,
            Extent.ONE,
            Extent.ONE,
            Optional.empty(),
            0,
            List.of(builder.argument(kernel, 0, List.of(at)))));
    return builder.build("k", SourceText.NONE).launches().get(0).blocks().get(0).threads().get(0);
  }

  /** Runs straight code from its one load to its one store. */
  static long run(Code code, long[] row) {
    long[] registers = new long[code.registers()];
    ToLongFunction<Operand> value =
        operand ->
            operand instanceof Operand.Register register
                ? registers[register.index()]
                : ((Operand.Constant) operand).bits();
    for (Instruction instruction : code.instructions()) {
      if (instruction instanceof Instruction.Load load) {
        IntStream.range(0, row.length).forEach(i -> registers[load.targets().get(i)] = row[i]);
      } else if (instruction instanceof Instruction.Compute step) {
        registers[step.target()] =
            Arithmetic.apply(
                step.operator(),
                step.type(),
                value.applyAsLong(step.a()),
                value.applyAsLong(step.b()),
                value.applyAsLong(step.c()));
      } else if (instruction instanceof Instruction.Convert step) {
        registers[step.target()] =
            Arithmetic.convert(step.to(), step.from(), value.applyAsLong(step.value()));
      } else {
        return value.applyAsLong(((Instruction.Store) instruction).values().get(0));
      }
    }
    throw new AssertionError("nothing is stored");
  }
}
