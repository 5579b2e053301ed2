package dev.fenceline.cli.internal.host.process;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The pipes to the stand-in runtime, whose channel.c is the other end. */
final class Channel {
  private static final int NAME_BYTES = 64;
  private static final int WORDS = 7;
  private static final int MOST_FRAMES = 48;
  private static final int MESSAGE_BYTES = NAME_BYTES + Long.BYTES * (3 + WORDS + MOST_FRAMES);

  /** Java copies each piece through native memory. */
  private static final int PIECE_BYTES = 1 << 16;

  private enum Command {
    RETURN,
    READ,
    WRITE,
    MAP,
    PROTECT,
    FIND
  }

  /**
   * A call or an event.
   *
   * @param frames return addresses, innermost first
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Message(String name, long process, long thread, long[] words, List<Long> frames) {}

  /** The host has ended. */
  static final class Closed extends RuntimeException {
    Closed() {
      super(null, null, false, false);
    }
  }

  private final InputStream in;
  private final OutputStream out;

  /** When the wait for the host's next message began, or 0. */
  private volatile long waitingSince;

  Channel(InputStream in, OutputStream out) {
    this.in = in;
    this.out = out;
  }

  /** How long the host has been running its own code. */
  Duration silence() {
    long since = waitingSince;
    return Duration.ofNanos(since == 0 ? 0 : System.nanoTime() - since);
  }

  Message next() {
    byte[] bytes = new byte[MESSAGE_BYTES];
    waitingSince = System.nanoTime();
    receive(bytes);
    waitingSince = 0;
    String name = new String(bytes, 0, NAME_BYTES, StandardCharsets.US_ASCII).trim();
    ByteBuffer rest = little(bytes).position(NAME_BYTES);
    long process = rest.getLong();
    long thread = rest.getLong();
    long[] words = LongStream.generate(rest::getLong).limit(WORDS).toArray();
    long depth = Math.max(0, Math.min(MOST_FRAMES, rest.getLong()));
    return new Message(
        name, process, thread, words, Stream.generate(rest::getLong).limit(depth).toList());
  }

  void answer(long result) {
    send(Command.RETURN, result, 0, 0);
  }

  void read(long address, byte[] into) {
    send(Command.READ, address, into.length, 0);
    receive(into);
  }

  void write(long address, byte[] bytes) {
    send(Command.WRITE, address, bytes.length, 0);
    send(bytes);
  }

  /** Returns where the memory is, or -1; address 0 leaves that to the host. */
  long map(long address, long bytes) {
    send(Command.MAP, address, bytes, 0);
    return receiveWord();
  }

  void protect(long address, long bytes, int rights) {
    send(Command.PROTECT, address, bytes, rights);
  }

  long find(String function) {
    byte[] name = function.getBytes(StandardCharsets.US_ASCII);
    if (name.length >= NAME_BYTES) {
      return 0;
    }
    send(Command.FIND, 0, name.length, 0);
    send(name);
    return receiveWord();
  }

  @SuppressWarnings("EnumOrdinal")
  private void send(Command command, long address, long bytes, long rights) {
    send(
        little(new byte[4 * Long.BYTES])
            .putLong(command.ordinal())
            .putLong(address)
            .putLong(bytes)
            .putLong(rights)
            .array());
  }

  private void send(byte[] bytes) {
    try {
      for (int at = 0; at < bytes.length; at += PIECE_BYTES) {
        out.write(bytes, at, Math.min(PIECE_BYTES, bytes.length - at));
      }
    } catch (IOException e) {
      throw new Closed();
    }
  }

  private long receiveWord() {
    byte[] word = new byte[Long.BYTES];
    receive(word);
    return little(word).getLong();
  }

  private void receive(byte[] into) {
    try {
      out.flush();
      for (int at = 0; at < into.length; ) {
        int count = in.read(into, at, Math.min(PIECE_BYTES, into.length - at));
        if (count < 0) {
          throw new Closed();
        }
        at += count;
      }
    } catch (IOException e) {
      throw new Closed();
    }
  }

  private static ByteBuffer little(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
