package dev.fenceline.internal.program;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.RandomAccess;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Some blocks of a launch, each of which computes as it does among all of them. */
public final class ChosenBlocks extends AbstractList<Launch.Block> implements RandomAccess {
  private final List<Integer> indices = new ArrayList<>();
  private final List<Launch.Block> blocks = new ArrayList<>();

  private ChosenBlocks(Launch launch, Set<Integer> chosen) {
    Set<Integer> clusters = new HashSet<>();
    chosen.forEach(index -> clusters.add(launch.blocks().get(index).cluster()));
    for (int index = 0; !chosen.isEmpty() && index < launch.blocks().size(); index++) {
      Launch.Block block = launch.blocks().get(index);
      if (clusters.contains(block.cluster())) {
        indices.add(index);
        blocks.add(at(index, block));
      }
    }
  }

  /**
   * The program with only some blocks, and the rest of their clusters.
   *
   * @param chosen by the position of a launch; one that is not there keeps all its blocks
   */
  public static Program of(Program program, Map<Integer, Set<Integer>> chosen) {
    return program.edited(
        whole -> {
          List<Launch> launches = new ArrayList<>(whole);
          chosen.forEach(
              (position, own) ->
                  launches.set(
                      position,
                      whole.get(position).withBlocks(new ChosenBlocks(whole.get(position), own))));
          return launches;
        });
  }

  private ChosenBlocks(Launch launch, UnaryOperator<Launch.Block> change) {
    for (int position = 0; position < launch.blocks().size(); position++) {
      indices.add(indexOf(launch, position));
      blocks.add(change.apply(launch.blocks().get(position)));
    }
  }

  /** The blocks of a launch, each changed, and with the indices that they have in its grid. */
  static List<Launch.Block> changed(Launch launch, UnaryOperator<Launch.Block> change) {
    return new ChosenBlocks(launch, change);
  }

  /** The index that the block at a position has in its grid. */
  public static int indexOf(Launch launch, int position) {
    return launch.blocks() instanceof ChosenBlocks some ? some.indices.get(position) : position;
  }

  @Override
  public Launch.Block get(int position) {
    return blocks.get(position);
  }

  @Override
  public int size() {
    return blocks.size();
  }

  private static Launch.Block at(int index, Launch.Block block) {
    IdentityHashMap<Code, Code> codes = new IdentityHashMap<>();
    return new Launch.Block(
        block.cluster(),
        block.threads().stream()
            .map(code -> codes.computeIfAbsent(code, unused -> at(index, code)))
            .toList());
  }

  private static Code at(int index, Code code) {
    UnaryOperator<Operand> fixed =
        operand -> operand == Operand.Special.BLOCK_INDEX ? new Operand.Constant(index) : operand;
    return new Code(
        code.instructions().stream()
            .map(instruction -> Operands.replace(instruction, fixed, target -> target))
            .toList(),
        code.registers(),
        code.sites());
  }
}
