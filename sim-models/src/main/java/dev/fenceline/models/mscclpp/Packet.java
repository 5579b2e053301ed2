package dev.fenceline.models.mscclpp;

import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.WEAK;
import static dev.fenceline.kernel.Scope.SYS;

import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Platform;
import dev.fenceline.models.Variant;
import dev.fenceline.models.internal.Inputs;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The functions of {@code LL8Packet} or {@code LL16Packet} in MSCCL++'s {@code packet_device.hpp},
 * and the two copies that are built on them, for use in a kernel's body.
 *
 * <p>A packet is one (LL8) or two (LL16) halves of 8 bytes, each a U32 of data and then a U32 flag.
 * Its address may have any type, and must be aligned to the packet's size. A payload is a list with
 * one U32 for each half. Nothing here holds a fence, so a packet vouches only for its own payload.
 * A flag must not be 0, and must differ from that of the packet that it overwrites.
 *
 * <p>Upstream's CUDA form moves a packet as a vector of 32-bit elements, which can tear, and its
 * ROCm form writes an LL16 packet with plain stores. The repaired variant moves each half with one
 * relaxed 64-bit access.
 *
 * <p>An argument of the wrong type or size throws {@link IllegalArgumentException}.
 */
public class Packet {
  /**
   * What one look at a packet saw.
   *
   * @param notReady whether any of its flags differs from the expected one
   * @param payload its data words, ready or not
   */
  public record Attempt(Condition notReady, List<Value> payload) {}

  private final int halves;
  private final Variant variant;
  private final Platform platform;

  Packet(int halves, Variant variant, Platform platform) {
    this.halves = halves;
    this.variant = variant;
    this.platform = platform;
  }

  /** Returns the functions of {@code LL8Packet}, which carries 4 bytes. */
  public static Packet ll8(Variant variant, Platform platform) {
    return new Packet(1, variant, platform);
  }

  /** Returns the functions of {@code LL16Packet}, also called {@code LLPacket}, which carries 8. */
  public static Packet ll16(Variant variant, Platform platform) {
    return new Packet(2, variant, platform);
  }

  /** Returns the size of a packet, 8 or 16. Its payload takes half of that. */
  public int bytes() {
    return 8 * halves;
  }

  /** {@code write} of a payload; for LL16, the overload that takes a {@code uint2}. */
  public void write(GpuThread t, Address packet, List<Value> payload, Value flag) {
    List<Value> words = words(payload, flag);
    if (movesWords()) {
      t.storeVector(packet.as(Type.U32), words, RELAXED, SYS);
    } else if (platform == Platform.CUDA) {
      t.storeVector(packet.as(Type.U64), joined(words), RELAXED, SYS);
    } else {
      boolean nonTemporal = variant == Variant.UPSTREAM && halves == 2;
      List<Value> raw = joined(words);
      for (int i = 0; i < halves; i++) {
        t.store(packet.as(Type.U64).plus(i), raw.get(i), nonTemporal ? WEAK : RELAXED, SYS);
      }
    }
  }

  /** {@code write} of one number: a U32 for LL8, or for LL16 a U64, whose low word goes first. */
  public void write(GpuThread t, Address packet, Value value, Value flag) {
    requireType(value, halves == 1 ? Type.U32 : Type.U64, "the value");
    write(t, packet, halves == 1 ? List.of(value) : split(List.of(value)), flag);
  }

  /** LL16's {@code write} of two U32s. */
  public void write(GpuThread t, Address packet, Value value1, Value value2, Value flag) {
    write(t, packet, List.of(value1, value2), flag);
  }

  /**
   * Constructs a packet and copies it to memory, as {@code *packet = LLPacket(payload, flag)} does.
   * That is a plain store in either variant, so it races with any {@code read} that polls for it.
   */
  public void assign(GpuThread t, Address packet, List<Value> payload, Value flag) {
    // The compiler picks the width of a copy; that of the polls adds no fault of its own.
    List<Value> words = words(payload, flag);
    if (movesWords()) {
      t.storeVector(packet.as(Type.U32), words);
    } else {
      t.storeVector(packet.as(Type.U64), joined(words));
    }
  }

  /** {@code readOnce}: loads the packet once. As upstream, it tells whether it is not yet ready. */
  public Attempt readOnce(GpuThread t, Address packet, Value flag) {
    requireType(flag, Type.U32, "the flag");
    List<Value> words = load(t, packet);
    Condition notReady = words.get(1).isNot(flag);
    return halves == 1
        ? new Attempt(notReady, List.of(words.get(0)))
        : new Attempt(notReady.or(words.get(3).isNot(flag)), List.of(words.get(0), words.get(2)));
  }

  /** {@code read} with its default limit: waits for the packet, and returns its payload. */
  public List<Value> read(GpuThread t, Address packet, Value flag) {
    return read(t, packet, flag, halves == 1 ? 1_000_000 : 100_000_000);
  }

  /**
   * {@code read}: repeats {@link #readOnce} until the packet is ready, and returns its payload.
   *
   * @param maxSpinCount from 0 to 16, attempts are counted, and one more failure than this is an
   *     assertion finding, as in a debug build. Any other limit is a plain wait, whose assertion is
   *     reached only in a hang, or by a simulation, as a time-out in virtual time. A negative one
   *     is no limit.
   */
  public List<Value> read(GpuThread t, Address packet, Value flag, long maxSpinCount) {
    return Spin.until(
        t,
        maxSpinCount,
        () -> {
          Attempt attempt = readOnce(t, packet, flag);
          return new Spin.Try(attempt.notReady().not(), attempt.payload());
        });
  }

  /** {@code clear}: a plain store of zeros. */
  public void clear(GpuThread t, Address packet) {
    t.storeVector(packet.as(Type.U64), Collections.nCopies(halves, t.constant(Type.U64, 0)));
  }

  /**
   * {@code putPackets}: loads data with plain loads, and writes it as packets. It holds no barrier.
   *
   * @param bytes the size of the data; a tail shorter than a payload is dropped
   * @param threadId this thread's number among the callers, and so the first packet that it takes
   * @param numThreads the number of callers, and so the stride
   */
  public void putPackets(
      GpuThread t,
      Address packets,
      Address source,
      int bytes,
      int threadId,
      int numThreads,
      Value flag) {
    for (int i : share(bytes, threadId, numThreads)) {
      List<Value> payload = new ArrayList<>();
      for (int word = i * halves; word < (i + 1) * halves; word++) {
        payload.add(t.load(source.as(Type.U32).plus(word)));
      }
      write(t, at(packets, i), payload, flag);
    }
  }

  /** {@code unpackPackets} with its default, which is no spin limit. */
  public void unpackPackets(
      GpuThread t,
      Address packets,
      Address target,
      int bytes,
      int threadId,
      int numThreads,
      Value flag) {
    unpackPackets(t, packets, target, bytes, threadId, numThreads, flag, Spin.NO_LIMIT);
  }

  /**
   * {@code unpackPackets}: reads packets, and stores their payloads with plain stores. The work is
   * shared out as by {@link #putPackets}, and the limit is that of {@link #read(GpuThread, Address,
   * Value, long)}.
   */
  public void unpackPackets(
      GpuThread t,
      Address packets,
      Address target,
      int bytes,
      int threadId,
      int numThreads,
      Value flag,
      long maxSpinCount) {
    for (int i : share(bytes, threadId, numThreads)) {
      List<Value> payload = read(t, at(packets, i), flag, maxSpinCount);
      t.storeVector(target.as(Type.U32).plus((long) i * halves), payload);
    }
  }

  /** The number of U32s in a payload. */
  int payloadWords() {
    return halves;
  }

  Address at(Address packets, long index) {
    return packets.plusBytes(index * bytes());
  }

  /** The packets that one of the callers of a copy takes. */
  int[] share(int bytes, int threadId, int numThreads) {
    if (bytes < 0 || threadId < 0 || numThreads < 1) {
      throw new IllegalArgumentException(
          "a packet copy needs bytes >= 0, threadId >= 0 and numThreads >= 1, not %d, %d and %d"
              .formatted(bytes, threadId, numThreads));
    }
    int count = bytes / (4 * halves);
    return Inputs.strided(threadId, count, numThreads);
  }

  /** A packet's U32s, in the order of memory. */
  List<Value> load(GpuThread t, Address packet) {
    if (movesWords()) {
      return t.loadVector(packet.as(Type.U32), 2 * halves, RELAXED, SYS);
    }
    if (platform == Platform.CUDA) {
      return split(t.loadVector(packet.as(Type.U64), halves, RELAXED, SYS));
    }
    List<Value> raw = new ArrayList<>();
    for (int i = 0; i < halves; i++) {
      raw.add(t.load(packet.as(Type.U64).plus(i), RELAXED, SYS));
    }
    return split(raw);
  }

  private boolean movesWords() {
    return variant == Variant.UPSTREAM && platform == Platform.CUDA;
  }

  private List<Value> words(List<Value> payload, Value flag) {
    if (payload.size() != halves) {
      throw new IllegalArgumentException(
          "an LL%d packet carries %s, not %d"
              .formatted(bytes(), halves == 1 ? "one U32" : "two U32s", payload.size()));
    }
    requireType(flag, Type.U32, "the flag");
    List<Value> words = new ArrayList<>();
    for (Value data : payload) {
      requireType(data, Type.U32, "a payload's word");
      words.add(data);
      words.add(flag);
    }
    return words;
  }

  private void requireType(Value value, Type type, String what) {
    if (value.type() != type) {
      throw new IllegalArgumentException(
          "in an LL%d packet, %s must be a %s, not a %s; convert it with `to` or `bitsAs`"
              .formatted(bytes(), what, type, value.type()));
    }
  }

  private static List<Value> joined(List<Value> words) {
    List<Value> raw = new ArrayList<>();
    for (int i = 0; i < words.size(); i += 2) {
      raw.add(words.get(i).to(Type.U64).or(words.get(i + 1).to(Type.U64).shiftLeft(32)));
    }
    return raw;
  }

  private static List<Value> split(List<Value> raw) {
    List<Value> words = new ArrayList<>();
    for (Value half : raw) {
      words.add(half.to(Type.U32));
      words.add(half.shiftRight(32).to(Type.U32));
    }
    return words;
  }
}
