package dev.fenceline.internal.interpreter.async;

import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;

/** Some elements of a transfer that move together, at an offset in each chunk. */
public record Piece(int offset, Type type, int count) {
  public int bytes() {
    return count * type.bytes();
  }

  /** A reduction moves elements; a copy, the widest aligned runs of its mask. */
  public static List<Piece> of(Transfer transfer, int mask) {
    int chunk = transfer.chunk();
    boolean reduces = transfer.operator() != Operator.MOVE;
    if (!reduces && Integer.bitCount(mask) == chunk) {
      return List.of(new Piece(0, Type.U64, chunk / Type.U64.bytes()));
    }
    List<Piece> pieces = new ArrayList<>();
    List<Type> widths =
        reduces ? List.of(transfer.type()) : List.of(Type.U64, Type.U32, Type.U16, Type.U8);
    for (int offset = 0; offset < chunk; offset++) {
      for (Type type : widths) {
        int wanted = (1 << type.bytes()) - 1;
        if (offset % type.bytes() == 0 && (mask >> offset & wanted) == wanted) {
          pieces.add(new Piece(offset, type, 1));
          offset += type.bytes() - 1;
          break;
        }
      }
    }
    return pieces;
  }
}
