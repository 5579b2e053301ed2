package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.XOR;
import static dev.fenceline.kernel.Type.S32;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.TileOperation;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.tile.TensorCopy;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.ptx.internal.module.Argument;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code cp.async.bulk.tensor}, and its reductions and prefetches. */
final class TensorCopies {
  /** A box, wherever it goes in shared memory. */
  private record Box(TensorCopy copy, Operand map, Operand inWindow, List<Operand> coordinates) {}

  private final Emitter out;
  private final Addresses addresses;
  private final TensorMaps maps;

  TensorCopies(Emitter out, Addresses addresses, TensorMaps maps) {
    this.out = out;
    this.addresses = addresses;
    this.maps = maps;
  }

  /** Takes an instruction from which {@code .async} and {@code .tensor} have been taken. */
  void decode(Step s) {
    s.takeOne("bulk");
    int hints = s.dropCacheHints();
    int rank = s.takeOne("1d", "2d", "3d", "4d", "5d").charAt(0) - '0';
    s.take("tile");
    boolean prefetches = s.take("prefetch");
    if (s.has("im2col")
        || s.has("im2col::w")
        || s.has("im2col::w::128")
        || s.has("im2col_no_offs")
        || s.has("tile::gather4")
        || s.has("tile::scatter4")) {
      throw s.unsupported();
    } else if (prefetches) {
      s.takeOne("L2");
      s.takeOne("global");
    } else if (s.takeOne("bulk_group", "mbarrier::complete_tx::bytes").equals("bulk_group")) {
      s.expect(2 + hints);
      s.takeOne("global");
      Operator operator = s.take("reduce") ? MemoryAccesses.reduction(s, "inc", "dec") : MOVE;
      Operand from = addresses.of(s, 1, s.takeOne("shared::cta", "shared"));
      issue(box(s, 0, 1, new TensorCopy(false, operator, rank)), from, null);
    } else {
      load(s, hints, rank);
    }
  }

  private void load(Step s, int hints, int rank) {
    String space = s.takeOne("shared::cluster", "shared::cta", "shared");
    s.takeOne("global");
    boolean ofPair = s.takeAny("cta_group::1", "cta_group::2").equals("cta_group::2");
    boolean multicast = s.take("multicast::cluster");
    s.expect(3 + hints + (multicast ? 1 : 0));
    Operand to = addresses.of(s, 0, space);
    Operand mbarrier = addresses.of(s, 2, ofPair ? "shared::cluster" : space);
    Box box = box(s, 1, 0, new TensorCopy(true, MOVE, rank));
    if (multicast) {
      addresses.forEachReceiver(
          s.value(3),
          to,
          receiver -> {
            Operand counter = ofPair ? inPairOf(receiver, mbarrier) : receiver;
            issue(box, addresses.inBlock(to, receiver), addresses.inBlock(mbarrier, counter));
          });
      return;
    } else if (ofPair) {
      Operand apart = out.op(XOR, U32, addresses.rankOf(to), addresses.rankOf(mbarrier));
      out.misuse(
          out.op(NE, U32, out.op(AND, U32, apart, ~1), 0),
          "the mbarrier must be in the block that receives the data, or in the other of its pair");
    } else {
      addresses.requireSameBlock(to, mbarrier);
    }
    issue(box, to, mbarrier);
  }

  /** The block of a receiver's pair that is even or odd as the mbarrier's is. */
  private Operand inPairOf(Operand receiver, Operand mbarrier) {
    return out.op(
        OR, U32, out.op(AND, U32, receiver, ~1), out.op(AND, U32, addresses.rankOf(mbarrier), 1));
  }

  private Box box(Step s, int tensor, int shared, TensorCopy copy) {
    addresses.window().noteTiles(false);
    if (!(s.argument(tensor) instanceof Argument.Address address)
        || address.parts().size() != 2
        || itemsOf(address.parts().get(1)).size() != copy.rank()) {
      throw s.mistake(
          "a tensor copy names its map and %s coordinates, as in `[map, {x, y}]`"
              .formatted(copy.rank()));
    }
    return new Box(
        copy,
        s.value(address.parts().get(0), U64),
        s.value(s.bracketed(shared, 1).get(0), U32),
        itemsOf(address.parts().get(1)).stream().map(item -> s.value(item, S32)).toList());
  }

  private static List<Argument> itemsOf(Argument coordinates) {
    return coordinates instanceof Argument.Group group ? group.items() : List.of(coordinates);
  }

  private void issue(Box box, Operand shared, @Nullable Operand mbarrier) {
    WorkQueue queue = mbarrier == null ? WorkQueue.BULK : null;
    List<Operand> inputs = new ArrayList<>(maps.read(box.map(), queue, mbarrier));
    inputs.add(shared);
    inputs.add(box.inWindow());
    inputs.addAll(box.coordinates());
    out.emit(
        new TileOperation(box.copy(), List.copyOf(inputs), queue, mbarrier, Instruction.NO_TARGET));
  }
}
