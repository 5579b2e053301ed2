package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.MIN;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.TensormapFence;
import dev.fenceline.internal.program.Instruction.TileOperation;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.tile.TensorMap;
import dev.fenceline.internal.program.tile.TensorMapRead;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.flow.PrivateMemory;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads, changes and fences tensor maps. */
final class TensorMaps {
  private static final int ALL_WORDS = TensorMap.BYTES / Long.BYTES;

  private final Emitter out;
  private final Addresses addresses;
  private final Warps warps;

  TensorMaps(Emitter out, Addresses addresses, Warps warps) {
    this.out = out;
    this.warps = warps;
    this.addresses = addresses;
  }

  /** Returns false if the instruction is not one of these. */
  boolean decode(Step s) {
    if (s.name().equals("fence") && s.take("tensormap::generic")) {
      s.takeOne("proxy");
      fence(s);
    } else if (!s.name().equals("tensormap")) {
      return false;
    } else if (s.takeOne("replace", "cp_fenceproxy").equals("replace")) {
      replace(s);
    } else {
      copyAndRelease(s);
    }
    return true;
  }

  /**
   * The words of a copy's map. A parameter's are at hand; any other is read as part of the copy.
   */
  List<Operand> read(Operand map, @Nullable WorkQueue queue, @Nullable Operand mbarrier) {
    requireAligned(map);
    List<Integer> words = registers(TensorMap.WORDS);
    Operand own = out.op(LT, U64, out.op(SUB, U64, map, PrivateMemory.BASE), PrivateMemory.WINDOW);
    out.when(
        own,
        () -> {
          for (PrivateMemory.Slab local : addresses.locals()) {
            if (local.bytes() >= TensorMap.BYTES) {
              out.misuse(
                  out.op(LT, U64, out.op(SUB, U64, map, local.address()), local.bytes()),
                  "this tensor map is a copy in local memory, which no tensor copy can read; declare the parameter `const __grid_constant__`, and pass it on by reference");
            }
          }
          for (int word = 0; word < words.size(); word++) {
            out.emit(new Load(List.of(words.get(word)), U64, wordOf(map, word), Mode.WEAK));
          }
        });
    out.when(
        out.not(own),
        () -> {
          out.misuse(
              addresses.isShared(map),
              "a tensor map must be a parameter, or in constant or global memory");
          out.emit(
              new TileOperation(
                  new TensorMapRead(),
                  List.of(map),
                  queue,
                  mbarrier,
                  Instruction.NO_TARGET,
                  words));
        });
    return words.stream().map(Emitter::register).toList();
  }

  private void fence(Step s) {
    Scope scope = s.scope().orElseThrow(s::unsupported);
    if (s.takeOne("release", "acquire").equals("release")) {
      s.expect(0);
      out.emit(new TensormapFence(Order.RELEASE, scope, Operand.ZERO));
      return;
    }
    s.expect(2);
    requireSize(s, 1);
    Operand map = s.value(s.bracketed(0, 1).get(0), U64);
    out.emit(new TensormapFence(Order.ACQUIRE, scope, map));
  }

  /** It is a weak write of the whole map. */
  private void replace(Step s) {
    s.takeOne("tile");
    s.takeOne("b1024");
    TensorMap.Field field =
        TensorMap.Field.valueOf(
            s.takeOne(Stream.of(TensorMap.Field.values()).map(Words::of).toArray(String[]::new))
                .toUpperCase(Locale.ROOT));
    s.takeOne(field.bytes() == Long.BYTES ? "b64" : "b32");
    s.expect(field.count() > 1 ? 3 : 2);
    long ordinal = field.count() > 1 ? s.immediate(1) : 0;
    if (ordinal < 0 || ordinal >= TensorMap.MOST_RANK) {
      throw s.mistake("a tensor map has the dimensions 0 to 4");
    }
    Operand map = addresses.of(s, 0, Addresses.space(s));
    requireAligned(map);
    List<Integer> words = loadAll(map);
    if (ordinal < field.count()) {
      int offset = field.offset((int) ordinal);
      int word = words.get(offset / Long.BYTES);
      int shift = offset % Long.BYTES * Byte.SIZE;
      long most = -1L >>> (Long.SIZE - Byte.SIZE * field.bytes());
      Operand given = s.value(s.count() - 1);
      // A value that does not fit stays invalid.
      Operand value = field.bytes() == Long.BYTES ? given : out.op(MIN, U32, given, most);
      Operand rest = out.op(AND, U64, Emitter.register(word), ~(most << shift));
      out.set(word, out.op(OR, U64, rest, out.op(SHL, U64, value, shift)));
    }
    storeAll(map, words);
  }

  /**
   * The copy follows only what the lanes that make it have done. All lanes follow it, since the
   * ISA's example lets any of them use the map at once.
   */
  private void copyAndRelease(Step s) {
    Stream.of("global", "shared::cta", "tensormap::generic", "release").forEach(s::takeOne);
    Scope scope = s.scope().orElseThrow(s::unsupported);
    s.expect(3);
    requireSize(s, 2);
    warps.align(s);
    Operand to = addresses.of(s, 0, "global");
    Operand from = addresses.of(s, 1, "shared::cta");
    requireAligned(to);
    if (out.grounds().holds(Assumption.FIRST_LANE_COPIES_MAP)) {
      out.when(out.op(EQ, U32, warps.lane(), 0), () -> storeAll(to, loadAll(from)));
    } else {
      copyOwnWord(to, from);
    }
    warps.meetAll();
    out.emit(new TensormapFence(Order.RELEASE, scope, Operand.ZERO));
  }

  private void copyOwnWord(Operand to, Operand from) {
    Operand at = out.op(SHL, U64, warps.lane(), 2);
    Operand source = out.op(ADD, U64, from, at);
    Operand word =
        out.define(target -> new Load(List.of(target), U32, source, Mode.WEAK, Operand.ONE));
    Operand hasMark = out.op(EQ, U32, warps.lane(), TensorMap.KERNEL_MARK / Integer.BYTES);
    Operand mark = out.op(SHL, U32, hasMark, TensorMap.KERNEL_MARK % Integer.BYTES * Byte.SIZE);
    out.emit(
        new Store(List.of(out.op(OR, U32, word, mark)), U32, out.op(ADD, U64, to, at), Mode.WEAK));
  }

  private List<Integer> loadAll(Operand map) {
    List<Integer> words = registers(ALL_WORDS);
    for (int word = 0; word < ALL_WORDS; word += 2) {
      out.emit(
          new Load(words.subList(word, word + 2), U64, wordOf(map, word), Mode.WEAK, Operand.ONE));
    }
    return words;
  }

  private void storeAll(Operand map, List<Integer> words) {
    int marked = words.get(TensorMap.KERNEL_MARK / Long.BYTES);
    long mark = 1L << (TensorMap.KERNEL_MARK % Long.BYTES * Byte.SIZE);
    out.set(marked, out.op(OR, U64, Emitter.register(marked), mark));
    for (int word = 0; word < ALL_WORDS; word += 2) {
      List<Operand> pair = words.subList(word, word + 2).stream().map(Emitter::register).toList();
      out.emit(new Store(pair, U64, wordOf(map, word), Mode.WEAK));
    }
  }

  private List<Integer> registers(int count) {
    int first = out.newRegisters(count);
    return IntStream.range(first, first + count).boxed().toList();
  }

  private Operand wordOf(Operand map, int word) {
    return out.op(ADD, U64, map, (long) word * Long.BYTES);
  }

  private void requireAligned(Operand map) {
    out.misuse(
        out.op(NE, U64, out.op(AND, U64, map, TensorMap.ALIGNMENT - 1), 0),
        "misaligned: a tensor map must start at a multiple of 64 bytes");
  }

  private static void requireSize(Step s, int position) {
    if (s.immediate(position) != TensorMap.BYTES) {
      throw s.mistake("the size of a tensor map is 128");
    }
  }
}
