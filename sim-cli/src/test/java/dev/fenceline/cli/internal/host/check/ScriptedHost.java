package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Gpus;
import dev.fenceline.cli.internal.host.work.HostMemory;
import dev.fenceline.cli.internal.host.work.HostProgram;
import dev.fenceline.cli.internal.host.work.Task;
import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.ptx.internal.launch.Extent;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.SourceText;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/** Host code as a Java function, with pages that can be protected. Each call gives its own line. */
final class ScriptedHost implements HostMemory {
  private static final String PTX =
      """
      .version 8.0
      .target sm_90
      .address_size 64
      .global .align 4 .u32 counter = 5;
      .const .align 4 .u32 factor;
      """
          + kernel("add", "ld.u32 %v, [%b]; add.u32 %v, %v, %n; st.u32 [%a], %v;")
          + kernel("fill", "mad.wide.u32 %a, %i, 4, %a; add.u32 %v, %i, %n; st.u32 [%a], %v;")
          + kernel("swap", "atom.exch.b32 %v, [%a], %i;")
          + kernel("sum", "red.add.sys.u32 [%a], %n;")
          + kernel(
              "sumFloats",
              "cvt.rn.f32.u32 %f, %i; add.f32 %f, %f, 0f3DCCCCCD; red.add.f32 [%a], %f;")
          + kernel("scatter", "ld.u32 %v, [%b]; mad.wide.u32 %a, %v, 4, %a; st.u32 [%a], 1;")
          + kernel("raise", "st.release.sys.u32 [%a], 1;")
          + kernel(
              "meet",
              "st.release.sys.u32 [%b], 1;\nL: ld.acquire.sys.u32 %v, [%a]; setp.eq.u32 %p, %v, 0; @%p bra L;")
          + kernel(
              "count",
              "ld.const.u32 %v, [factor]; atom.global.add.u32 %v, [counter], %v; st.u32 [%a], %v;")
          + kernel(
              "addLate",
              "griddepcontrol.wait; ld.u32 %v, [%b]; add.u32 %v, %v, %n; st.u32 [%a], %v;")
          + kernel("await", "L: ld.acquire.sys.u32 %v, [%a]; setp.eq.u32 %p, %v, 0; @%p bra L;")
          + kernel("draw", "atom.add.sys.u32 %v, [%a], 1; st.u32 [%b], %v;")
          + kernel(
              "drawAndAwait",
              "red.add.sys.u32 [%a], 1;\nL: ld.acquire.sys.u32 %v, [%b]; setp.eq.u32 %p, %v, 0; @%p bra L;")
          + kernel(
              "sumAndFill", "red.add.u32 [%b], 1; mad.wide.u32 %a, %i, 4, %a; st.u32 [%a], %i;")
          + kernel("spread", "ld.u32 %v, [%b]; mad.wide.u32 %a, %i, 4, %a; st.u32 [%a], %v;")
          + kernel(
              "elected",
              "elect.sync %v|%p, 0xFFFFFFFF; mad.wide.u32 %a, %i, 4, %a; @%p st.u32 [%a], 1;")
          + kernel("stamp", "mov.u32 %v, %smid; st.u32 [%a], %v;");

  static final PtxModule MODULE = PtxModule.read("k.ptx", PTX);

  final Gpus gpus;
  private final Map<Long, Byte> bytes = new HashMap<>();
  private final Map<Long, String> forbidden = new HashMap<>();
  int faults;

  private ScriptedHost(Function<HostMemory, Gpus> gpus) {
    this.gpus = gpus.apply(this);
  }

  private static String kernel(String name, String body) {
    return ".entry "
        + name
        + """
        (.param .u64 a, .param .u64 b, .param .u32 n) {
        .reg .u64 %a, %b; .reg .u32 %n, %v, %i, %t; .reg .f32 %f; .reg .pred %p;
        ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u32 %n, [n];
        mov.u32 %i, %ctaid.x; mov.u32 %v, %ntid.x; mov.u32 %t, %tid.x; mad.lo.u32 %i, %i, %v, %t;
        """
        + body
        + "\nret; }\n";
  }

  static final int CRASH = Integer.MIN_VALUE;

  /** The function gives the exit status, or {@link #CRASH}. */
  static WholeProgram program(Options options, ToIntFunction<ScriptedHost> main) {
    HostProgram program =
        new HostProgram() {
          @Override
          public SourceText sources() {
            return SourceText.NONE;
          }

          @Override
          public Exit run(Function<HostMemory, Gpus> gpus, boolean shown) {
            int status = main.applyAsInt(new ScriptedHost(gpus));
            return new Exit(status, status == CRASH ? "SIGSEGV" : "", line(99));
          }
        };
    return new WholeProgram("test", program, new Machine(1, 2, 132, Machine.BY_OCCUPANCY), options);
  }

  static Report check(ToIntFunction<ScriptedHost> main) {
    return program(Options.DEFAULT.withoutFollowUps(), main).check().report();
  }

  static Site line(int number) {
    return Site.of("main.cu", number, "");
  }

  Allocation allocate(Allocation.Kind kind, int gpu, int words) {
    return gpus.allocate(kind, gpu, 4L * words, "data", line(1)).orElseThrow();
  }

  /** Zeroed device memory, which the host has waited for. */
  long zeros(int gpu, int words) {
    long address = allocate(Allocation.Kind.DEVICE, gpu, words).address();
    await(submit(2, new Work.Fill(Work.Rows.of(address, 4L * words), 0, 1)));
    return address;
  }

  /** Managed memory that the host has zeroed. */
  long shared(int words) {
    long address = allocate(Allocation.Kind.MANAGED, 0, words).address();
    write(address, new byte[4 * words]);
    return address;
  }

  Ticket submit(int line, Work work, Ticket... after) {
    return gpus.submit(new Task(work, 0, List.of(after), null, "cudaCall", line(line)));
  }

  Ticket launch(int line, int gpu, Work work, Ticket... after) {
    return gpus.submit(new Task(work, gpu, List.of(after), null, "cudaLaunchKernel", line(line)));
  }

  Ticket launchDependent(int line, int gpu, Work work, Ticket primary, Ticket... after) {
    return gpus.submit(
        new Task(work, gpu, List.of(after), primary, "cudaLaunchKernelEx", line(line)));
  }

  boolean query(int line, Ticket task) {
    return gpus.query(List.of(task), "cudaStreamQuery", line(line));
  }

  void poll(int line, Ticket task) {
    boolean ready = false;
    while (!ready) {
      ready = query(line, task);
    }
  }

  static Work kernel(String name, int blocks, int threads, long a, long b, int n) {
    return new Work.Kernel(
        MODULE,
        MODULE.routines().get(name),
        new Extent(blocks, 1, 1),
        new Extent(threads, 1, 1),
        Optional.empty(),
        0,
        List.of(
            little(8).putLong(a).array(),
            little(8).putLong(b).array(),
            little(4).putInt(n).array()),
        false);
  }

  static Work upload(long address, int value) {
    return new Work.Upload(Work.Rows.of(address, 4), List.of(little(4).putInt(value).array()));
  }

  void await(Ticket... tasks) {
    gpus.await(List.of(tasks), "cudaSynchronize", line(3));
  }

  int download(int line, long address, Ticket... after) {
    Ticket copy = submit(line, new Work.Download(Work.Rows.of(address, 4)), after);
    await(copy);
    return little(4).put(gpus.download(copy, "cudaMemcpy", line(line))).getInt(0);
  }

  int load(int line, long address) {
    fault(line, address, false);
    byte[] word = new byte[4];
    read(address, word);
    return little(4).put(word).getInt(0);
  }

  void store(int line, long address, int value) {
    fault(line, address, true);
    write(address, little(4).putInt(value).array());
  }

  private void fault(int line, long address, boolean writes) {
    if (forbidden.getOrDefault(address >>> 12, "").contains(writes ? "w" : "r")) {
      faults++;
      gpus.touch(address, 4, writes, line(line));
    }
  }

  private static ByteBuffer little(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }

  @Override
  public void read(long address, byte[] into) {
    for (int i = 0; i < into.length; i++) {
      into[i] = bytes.getOrDefault(address + i, (byte) 0);
    }
  }

  @Override
  public void write(long address, byte[] from) {
    for (int i = 0; i < from.length; i++) {
      bytes.put(address + i, from[i]);
    }
  }

  @Override
  public void map(long address, long size) {}

  @Override
  public void protect(long address, long size) {
    forbid(address, size, "rw");
  }

  @Override
  public void allowReads(long address, long size) {
    forbid(address, size, "w");
  }

  @Override
  public void unprotect(long address, long size) {
    forbid(address, size, "");
  }

  private void forbid(long address, long size, String what) {
    for (long page = address >>> 12; page <= (address + size - 1) >>> 12; page++) {
      forbidden.put(page, what);
    }
  }
}
