package dev.fenceline.cli.internal.host.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.RunEnded;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Site;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** A host that makes calls as compiled code would, with one kernel and one variable. */
@SuppressWarnings("ByteBufferBackingArray")
final class FakeHost implements AddressSpace {
  static final long KERNEL = 0x10;
  static final long VARIABLE = 0x20;
  static final long TO_DEVICE = 1;
  static final long TO_HOST = 2;
  static final long ON_DEVICE = 3;
  static final long BY_ADDRESS = 4;

  static final String PTX =
      """
      .version 8.0
      .target sm_80
      .address_size 64
      .global .align 4 .b8 table[16];
      .visible .entry k(.param .u64 p, .param .u32 n) .maxntid 256, 1, 1 { ret; }
      """;

  final RecordingGpus gpus = new RecordingGpus();
  private final ByteBuffer memory = HostCall.blank(1 << 18);
  private final CudaRuntime runtime;
  private int used = 4096;

  FakeHost() {
    this(gpus -> {});
  }

  FakeHost(Consumer<RecordingGpus> adjust) {
    this(adjust, PTX.getBytes(StandardCharsets.UTF_8), 1, 0);
  }

  /** With a fat binary that has one entry of a kind, where 1 is PTX. */
  FakeHost(Consumer<RecordingGpus> adjust, byte[] payload, int kind, long flags) {
    adjust.accept(gpus);
    runtime = new CudaRuntime(gpus, new ParsedModules("test"), 13_000);
    ByteBuffer fat = HostCall.blank(80 + payload.length).putInt(0xBA55ED50).putShort(6, (short) 16);
    fat.putLong(8, 64 + payload.length)
        .putShort(16, (short) kind)
        .putInt(20, 64)
        .putLong(24, payload.length);
    fat.putInt(32, payload.length)
        .putInt(44, 80)
        .putLong(56, flags)
        .putInt(72, PTX.length())
        .put(80, payload);
    long handle = call("__cudaRegisterFatBinary", words(0x1_466243B1L, keep(fat.array()), 0));
    ok("__cudaRegisterFunction", handle, KERNEL, 0, keep("k\0".getBytes(StandardCharsets.UTF_8)));
    ok("__cudaRegisterVar", handle, VARIABLE, 0, keep("table\0".getBytes(StandardCharsets.UTF_8)));
  }

  long call(String name, long... arguments) {
    long[] all = Arrays.copyOf(arguments, 14);
    long[] registers = Arrays.copyOf(all, 7);
    registers[6] = words(Arrays.copyOfRange(all, 6, all.length));
    return runtime.answer(new HostCall(name, registers, () -> Site.of("test.cu", 1, ""), this));
  }

  void ok(String name, long... arguments) {
    assertThat(call(name, arguments)).as(name).isZero();
  }

  /** For a function that returns something through its first argument. */
  long get(String name, long... arguments) {
    long out = words(0);
    ok(name, LongStream.concat(LongStream.of(out), LongStream.of(arguments)).toArray());
    return word(out);
  }

  /** Why some calls end the run. */
  String ending(Runnable calls) {
    assertThatThrownBy(calls::run).isInstanceOf(RunEnded.class);
    return gpus.ending;
  }

  long stream(boolean blocking) {
    return get("cudaStreamCreateWithFlags", blocking ? 0 : 1);
  }

  long event(long stream) {
    long event = get("cudaEventCreate");
    ok("cudaEventRecord", event, stream);
    return event;
  }

  /** Returns the number of the latest task. */
  int launch(long stream) {
    ok("cudaLaunchKernel", KERNEL, dim(1), 1, dim(1), 1, arguments(0), 0, stream);
    return last();
  }

  /** Each attribute is a number and one word of its value. */
  int launch(long stream, long blocks, long threads, long shared, long... attributes) {
    long[] array = new long[9 * attributes.length / 2];
    for (int at = 0; at < attributes.length; at += 2) {
      System.arraycopy(new long[] {attributes[at], attributes[at + 1], 1}, 0, array, 9 * at / 2, 3);
    }
    long config =
        words(
            dim(blocks),
            1 | threads << 32,
            dim(1),
            shared,
            stream,
            words(array),
            attributes.length / 2);
    ok("cudaLaunchKernelExC", config, KERNEL, arguments(0));
    return last();
  }

  int launchDependent(long stream) {
    return launch(stream, 1, 1, 0, 6, 1);
  }

  int last() {
    return gpus.tasks.size() - 1;
  }

  Work work(int task) {
    return gpus.tasks.get(task).work();
  }

  long arguments(long n) {
    return words(words(0), words(n));
  }

  /** The first word of a {@code dim3} with y = 1. */
  static long dim(long x) {
    return x | 1L << 32;
  }

  long words(long... values) {
    ByteBuffer bytes = HostCall.blank(values.length * Long.BYTES);
    LongStream.of(values).forEach(bytes::putLong);
    return keep(bytes.array());
  }

  long word(long address) {
    return memory.getLong((int) address);
  }

  @Override
  public byte[] read(long address, int bytes) {
    return Arrays.copyOfRange(memory.array(), (int) address, (int) address + bytes);
  }

  @Override
  public byte[] readOwn(long address, int bytes) {
    return read(address, bytes);
  }

  @Override
  public void write(long address, byte[] bytes) {
    memory.put((int) address, bytes);
  }

  @Override
  public void map(long address, long bytes) {}

  @Override
  public void unmap(Allocation freed, Site site) {}

  @Override
  public long keep(byte[] bytes) {
    int address = used;
    write(address, bytes);
    used += (bytes.length + 63) & -64;
    return address;
  }

  @Override
  public long function(String name) {
    return name.equals("cuTensorMapEncodeTiled") ? 0x30 : 0;
  }
}
