package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.launch.Extent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One call by the host. Its arguments are taken in order, as x86-64 passes them. */
public final class HostCall {
  private static final int REGISTERS = 6;
  private static final int STACK_BYTES = 64;
  private static final int PAGE = 4096;

  private final String symbol;
  private final long[] words;
  private final Supplier<Site> finder;
  final AddressSpace memory;
  private @Nullable Site site;
  private int register;
  private @Nullable ByteBuffer stack;
  private long result;

  /**
   * @param words the six registers, then the address of the arguments on the stack
   */
  public HostCall(String symbol, long[] words, Supplier<Site> site, AddressSpace memory) {
    this.symbol = symbol;
    this.words = words.clone();
    this.finder = site;
    this.memory = memory;
  }

  /** The function, as the program's source has it. */
  String name() {
    return isPerThread() ? symbol.substring(0, symbol.lastIndexOf('_')) : symbol;
  }

  /** Whether stream 0 is the thread's own default stream here. */
  boolean isPerThread() {
    return symbol.endsWith("_ptsz") || symbol.endsWith("_ptds");
  }

  Site site() {
    if (site == null) {
      site = finder.get();
    }
    return site;
  }

  /** Puts the call at the line of an earlier one. */
  void moveTo(Site earlier) {
    site = earlier;
  }

  long next() {
    return register < REGISTERS ? words[register++] : stack().getLong();
  }

  int nextInt() {
    return (int) next();
  }

  Extent nextDim3() {
    long low = next();
    return new Extent((int) low, (int) (low >>> Integer.SIZE), nextInt());
  }

  /** The next word of a struct that is too large for registers. */
  long nextOnStack() {
    return stack().getLong();
  }

  private ByteBuffer stack() {
    if (stack == null) {
      stack = little(memory.readOwn(words[REGISTERS], STACK_BYTES));
    }
    return stack;
  }

  ByteBuffer struct(long address, int bytes) {
    return little(memory.read(notNull(address), bytes));
  }

  static Extent dim3(ByteBuffer struct, int offset) {
    return new Extent(struct.getInt(offset), struct.getInt(offset + 4), struct.getInt(offset + 8));
  }

  /** An array of pointers or handles. */
  List<Long> longs(long address, long count) {
    if (count == 0) {
      return List.of();
    } else if (count < 0 || count > Integer.MAX_VALUE / Long.BYTES) {
      throw CudaError.INVALID_VALUE.misuse("it is given %s items", Long.toUnsignedString(count));
    }
    ByteBuffer array = struct(address, (int) count * Long.BYTES);
    return Stream.generate(array::getLong).limit(count).toList();
  }

  /** Reads page by page, since the one after the text's end may not be there. */
  String text(long address) {
    StringBuilder text = new StringBuilder();
    for (long at = notNull(address); text.indexOf("\0") < 0; at += PAGE - at % PAGE) {
      text.append(new String(memory.readOwn(at, (int) (PAGE - at % PAGE)), StandardCharsets.UTF_8));
    }
    return text.substring(0, text.indexOf("\0"));
  }

  void put(long address, ByteBuffer struct) {
    memory.write(notNull(address), bytes(struct));
  }

  static byte[] bytes(ByteBuffer struct) {
    byte[] bytes = new byte[struct.capacity()];
    struct.get(0, bytes);
    return bytes;
  }

  void putInt(long address, int value) {
    put(address, blank(Integer.BYTES).putInt(value));
  }

  void putLong(long address, long value) {
    put(address, blank(Long.BYTES).putLong(value));
  }

  /** For a result that the caller need not ask for. */
  void offerLong(long address, long value) {
    if (address != 0) {
      putLong(address, value);
    }
  }

  void putText(long address, int room, String text) {
    if (room > 0) {
      memory.write(
          notNull(address), terminated(text.substring(0, Math.min(text.length(), room - 1))));
    }
  }

  long keep(String text) {
    return memory.keep(terminated(text));
  }

  /** Makes the call return this in place of {@code cudaSuccess}. */
  void answer(long value) {
    result = value;
  }

  long result() {
    return result;
  }

  static ByteBuffer blank(int bytes) {
    return little(new byte[bytes]);
  }

  static ByteBuffer little(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static byte[] terminated(String text) {
    return (text + '\0').getBytes(StandardCharsets.UTF_8);
  }

  private static long notNull(long address) {
    if (address == 0) {
      throw CudaError.INVALID_VALUE.misuse("it is given a null pointer");
    }
    return address;
  }
}
