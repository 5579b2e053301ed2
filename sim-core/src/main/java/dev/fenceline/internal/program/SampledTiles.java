package dev.fenceline.internal.program;

import dev.fenceline.internal.program.Instruction.TileOperation;
import dev.fenceline.internal.program.tile.SampledWork;
import dev.fenceline.internal.program.tile.TensorMapRead;
import java.util.IdentityHashMap;
import java.util.List;

/**
 * A program whose asynchronous work accesses only a sample of each tile. It synchronises as the
 * whole one does, in far fewer events, unless its data steers it.
 */
public final class SampledTiles {
  private final IdentityHashMap<Code, Code> codes = new IdentityHashMap<>();
  private final int spacing;
  private final boolean skipsWrites;

  private SampledTiles(int spacing, boolean skipsWrites) {
    this.spacing = spacing;
    this.skipsWrites = skipsWrites;
  }

  /** The arguments are those of {@link SampledWork}. */
  public static Program of(Program program, int spacing, boolean skipsWrites) {
    return program.edited(
        launches -> launches.stream().map(new SampledTiles(spacing, skipsWrites)::of).toList());
  }

  private Launch of(Launch launch) {
    return launch.withBlocks(
        ChosenBlocks.changed(
            launch,
            block ->
                new Launch.Block(
                    block.cluster(),
                    block.threads().stream()
                        .map(code -> codes.computeIfAbsent(code, this::of))
                        .toList())));
  }

  private Code of(Code code) {
    List<Instruction> instructions = code.instructions().stream().map(this::of).toList();
    return new Code(instructions, code.registers(), code.sites());
  }

  private Instruction of(Instruction instruction) {
    return instruction instanceof TileOperation i && !(i.work() instanceof TensorMapRead)
        ? new TileOperation(
            new SampledWork(i.work(), spacing, skipsWrites),
            i.inputs(),
            i.queue(),
            i.mbarrier(),
            i.target(),
            i.words())
        : instruction;
  }
}
