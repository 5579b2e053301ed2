package dev.fenceline.cli.internal.host.process;

import java.util.Arrays;
import java.util.List;
import java.util.Set;

/**
 * What a fault does not tell of an x86-64 instruction.
 *
 * @param width the bytes that it accesses, or 0 unless it is one of the usual ones
 * @param onlyStores for one that writes, whether it does not read those bytes too
 */
record HostInstruction(int width, boolean onlyStores) {
  static final int LONGEST_INSTRUCTION = 15;

  private static final Set<Integer> PREFIXES =
      Set.of(0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65, 0x66, 0x67, 0xF0, 0xF2, 0xF3);

  /** The prefixes that two bits stand for under VEX and EVEX. */
  private static final List<Integer> FORMS = List.of(0, 0x66, 0xF3, 0xF2);

  /** In each of these pairs, the even opcode is for a byte and the odd one for a whole operand. */
  private static final Set<Integer> PAIRS =
      Set.of(0x80, 0x82, 0x84, 0x86, 0x88, 0x8A, 0xC0, 0xC6, 0xD0, 0xD2, 0xF6, 0xFE);

  /** Moves and string stores, then the VEX and EVEX prefixes, under which nothing does both. */
  private static final Set<Integer> STORES =
      Set.of(0x88, 0x89, 0xC6, 0xC7, 0xA4, 0xA5, 0xAA, 0xAB, 0xC4, 0xC5, 0x62);

  private static final Set<Integer> ESCAPED_STORES =
      Set.of(0x11, 0x13, 0x17, 0x29, 0x2B, 0x7E, 0x7F, 0xC3, 0xD6, 0xE7);

  static HostInstruction of(byte[] instruction) {
    byte[] code = Arrays.copyOf(instruction, 2 * LONGEST_INSTRUCTION);
    int at = 0;
    int operand = 4;
    int form = 0;
    for (; PREFIXES.contains(code[at] & 0xFF); at++) {
      int prefix = code[at] & 0xFF;
      operand = prefix == 0x66 ? 2 : operand;
      form = prefix >= 0xF2 || (prefix == 0x66 && form == 0) ? prefix : form;
    }
    if ((code[at] & 0xF0) == 0x40) {
      operand = (code[at++] & 8) != 0 ? 8 : operand;
    }
    int opcode = code[at] & 0xFF;
    boolean stores =
        opcode == 0x0F ? ESCAPED_STORES.contains(code[at + 1] & 0xFF) : STORES.contains(opcode);
    return new HostInstruction(width(code, at, form, operand), stores);
  }

  private static int width(byte[] code, int at, int form, int operand) {
    int opcode = code[at] & 0xFF;
    return switch (opcode) {
      case 0x0F -> escaped(code[at + 1] & 0xFF, form, operand);
      case 0xC5 -> vex(code[at + 2], code[at + 1] & 0x7F, code[at + 1] >> 2 & 1);
      case 0xC4 ->
          (code[at + 1] & 0x1F) == 1 ? vex(code[at + 3], code[at + 2], code[at + 2] >> 2 & 1) : 0;
      // With no mask and no broadcast.
      case 0x62 ->
          (code[at + 1] & 7) == 1 && (code[at + 3] & 0x17) == 0
              ? vex(code[at + 4], code[at + 2], code[at + 3] >> 5 & 3)
              : 0;
      case 0x63 -> 4;
      case 0x69, 0x6B -> operand;
      // Calls, jumps and pushes share their opcode with increments.
      case 0xFF -> (code[at + 1] & 0x30) == 0 ? operand : 0;
      default -> opcode < 0x40 || PAIRS.contains(opcode & ~1) ? (opcode % 2 == 0 ? 1 : operand) : 0;
    };
  }

  private static int escaped(int opcode, int form, int operand) {
    return switch (opcode) {
      case 0xB0, 0xB6, 0xBE, 0xC0 -> 1;
      case 0xB7, 0xBF -> 2;
      case 0xAF, 0xB1, 0xC1 -> operand;
      default -> opcode >> 4 == 4 ? operand : vector(opcode, form, operand == 8, 16);
    };
  }

  private static int vex(int opcode, int fields, int length) {
    return vector(opcode & 0xFF, FORMS.get(fields & 3), fields < 0, 16 << length);
  }

  private static int vector(int opcode, int form, boolean isWide, int whole) {
    int scalar = form == 0xF3 ? 4 : form == 0xF2 ? 8 : 0;
    return switch (opcode) {
      case 0x10, 0x11, 0x28, 0x29, 0x2B, 0x51, 0x58, 0x59, 0x5C, 0x5D, 0x5E, 0x5F ->
          scalar == 0 ? whole : scalar;
      case 0x2C, 0x2D, 0x5A -> scalar;
      case 0x2A -> scalar == 0 ? 0 : isWide ? 8 : 4;
      case 0x2E, 0x2F -> form == 0x66 ? 8 : 4;
      case 0x6E, 0x7E -> isWide || form == 0xF3 ? 8 : 4;
      case 0x6F, 0x7F, 0xE7 -> form == 0 ? 8 : whole;
      case 0xD6 -> 8;
      default -> 0;
    };
  }
}
