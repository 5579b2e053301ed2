package dev.fenceline.ptx.internal.writer;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.device.Observation;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.ptx.internal.writer.Surroundings.At;
import dev.fenceline.ptx.internal.writer.Surroundings.Location;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Prints a {@link HarnessPtx}, by filling in {@code harness.ptx}. */
final class Harness implements Surroundings {
  /** The driver compiles about this many in a minute. */
  private static final int MOST_INSTRUCTIONS = 100_000;

  private static final Pattern BLANK = Pattern.compile("\\$\\{(\\w+)}");

  private final Threads threads;
  private final DeviceMemoryMap layout;
  private final List<Integer> bodies;
  private final Listing out = new Listing();
  private final Faults faults = new Faults();
  private final AddressWriter addresses;
  private final BoundedWaits waits;
  private final List<Question.Column> columns;

  Harness(Threads threads, DeviceMemoryMap layout) {
    this.threads = threads;
    this.layout = layout;
    bodies = layout.bodies();
    addresses = new AddressWriter(threads.program().regions(), layout, out, faults);
    waits = new BoundedWaits(layout, out, faults);
    Question question = threads.program().question();
    columns = question == null ? List.of() : question.columns();
  }

  HarnessPtx print() {
    if (layout.instructions().count() > MOST_INSTRUCTIONS) {
      throw new UnprintableException("more than 100,000 instructions in all its threads' code");
    }
    Map<String, Object> blanks = new HashMap<>();
    blanks.put("bodies", section(this::printBodies));
    blanks.put(
        "gateWait", section(() -> waits.poll("GATE", "GATHERED", BoundedWaits.Patience.GATE)));
    blanks.put(
        "launchWait", section(() -> waits.poll("ORDER", "ABANDON", BoundedWaits.Patience.LAUNCH)));
    blanks.put("setShared", section(addresses::initialiseShared));
    blanks.put(
        "loadArenas",
        section(
            () ->
                IntStream.range(0, layout.devices())
                    .forEach(device -> out.add("ld.param.u64 %arena#1, [arena#1];", device))));
    blanks.put("readColumns", section(this::readColumns));
    blanks.put(
        "writeColumns",
        section(
            () ->
                IntStream.range(0, columns.size())
                    .forEach(
                        column ->
                            out.add(
                                "st.global.u64 [%entry+#1], %c#2;",
                                8 * (HarnessPtx.ENTRY_HEAD + column), column))));
    blanks.put(
        "arenas",
        IntStream.range(0, layout.devices())
            .mapToObj(device -> ".param .u64 arena" + device)
            .collect(Collectors.joining(", ")));
    blanks.put("tables", tables() + addresses.table());
    blanks.put("scratch", Listing.SCRATCH.strip());
    blanks.put("scope", waits.scope());
    blanks.put("devices", layout.devices());
    blanks.put(
        "registers",
        1
            + bodies.stream()
                .mapToInt(thread -> threads.place(thread).code().registers())
                .max()
                .orElse(0));
    blanks.put("regions", 1 + threads.program().regions().size());
    blanks.put("columns", 1 + columns.size());
    blanks.put("roles", layout.roles().size());
    blanks.put("lanes", layout.lanes());
    blanks.put("blockSize", layout.blockSize());
    blanks.put("recordBytes", layout.recordBytes());
    blanks.put("sharedBytes", layout.sharedBytes() + waits.sharedBytes() + Accesses.WIDEST);
    blanks.put("entryBytes", 8 * (HarnessPtx.ENTRY_HEAD + columns.size()));
    blanks.put("slots", HarnessPtx.TABLE_SLOTS);
    blanks.put("line", HarnessPtx.CONTROL_LINE);
    blanks.put("noiseLines", HarnessPtx.NOISE_BYTES / HarnessPtx.CONTROL_LINE);
    blanks.put("haltHang", HarnessPtx.HALT_HANG);
    blanks.put("haltApart", HarnessPtx.HALT_APART);
    blanks.put("haltFull", HarnessPtx.HALT_FULL);
    blanks.put(
        "neverStarted",
        faults.number(FindingKind.HANG, "an earlier launch did not end", new At(0, 0)));
    blanks.put(
        "meetingWait", section(() -> waits.poll("WAIT", "POISON", BoundedWaits.Patience.BARRIER)));
    blanks.put("meetingSlots", BoundedWaits.SLOTS);
    blanks.put("meetings", layout.sharedBytes());
    blanks.put(
        "allWait",
        layout
                .instructions()
                .anyMatch(step -> step instanceof Instruction.Barrier barrier && !barrier.waits())
            ? 0
            : 1);
    blanks.put("meet", waits.meets() ? filled("meet.ptx", blanks) : "");
    String text = filled("harness.ptx", blanks);
    return new HarnessPtx(
        out.requirement().header() + text, out.requirement(), layout, faults.all());
  }

  private String section(Runnable printer) {
    printer.run();
    return out.take().strip();
  }

  private void printBodies() {
    dispatch(0, bodies.size());
    bodies.forEach(new Bodies(threads, out, this)::print);
  }

  private void dispatch(int from, int to) {
    if (to - from == 1) {
      out.add("bra THREAD#1;", bodies.get(from));
    } else if (to > from) {
      int middle = (from + to) >>> 1;
      String upper = out.label();
      out.add("setp.ge.u32 %p0, %body, #1;\n@%p0 bra #2;", middle, upper);
      dispatch(from, middle);
      out.add("#1:", upper);
      dispatch(middle, to);
    }
  }

  private String tables() {
    IdentityHashMap<Code, Integer> numbers = new IdentityHashMap<>();
    bodies.forEach(thread -> numbers.put(threads.place(thread).code(), numbers.size()));
    List<Integer> roles = new ArrayList<>();
    List<Integer> bodyOf = new ArrayList<>();
    for (DeviceMemoryMap.Role role : layout.roles()) {
      int launch = role.launch();
      List<Integer> predecessors = threads.order().predecessors(launch);
      if (predecessors.size() > 1
          || predecessors.stream().anyMatch(other -> gpuOf(other) != gpuOf(launch))) {
        throw new UnprintableException(
            "a launch that waits for several launches, or for one of another GPU,");
      }
      int previous = predecessors.isEmpty() ? -1 : predecessors.get(0);
      roles.addAll(
          List.of(
              bodyOf.size(),
              role.threads().size(),
              role.block(),
              gpuOf(launch),
              threads.order().isFollowed(launch) ? layout.counterOf(launch) : 0,
              previous < 0 ? 0 : layout.counterOf(previous),
              previous < 0 ? 0 : threads.launchSize(previous),
              0));
      role.threads()
          .forEach(thread -> bodyOf.add(requireNonNull(numbers.get(threads.place(thread).code()))));
    }
    return table("roleTable", roles) + table("bodyTable", bodyOf);
  }

  private int gpuOf(int launch) {
    return threads.program().launches().get(launch).gpu();
  }

  private static String table(String name, List<Integer> words) {
    return ".global .align 16 .u32 "
        + name
        + "["
        + words.size()
        + "] = {"
        + words.stream().map(String::valueOf).collect(Collectors.joining(", "))
        + "};\n";
  }

  private void readColumns() {
    for (int column = 0; column < columns.size(); column++) {
      if (columns.get(column) instanceof Question.Column.Memory memory) {
        addresses.base("%t3", memory.region());
        out.add("ld.global.u64 %c#1, [%t3];", column);
      } else {
        out.add(
            "ld.global.u64 %c#1, [%record+#2];",
            column, DeviceMemoryMap.RECORD_COLUMNS + 8 * column);
      }
      out.add(
          "selp.b64 %c#1, 0, %c#1, %failed;\nxor.b64 %hash, %hash, %c#1;\ncall (%hash), mix, (%hash);",
          column);
    }
  }

  private static String filled(String template, Map<String, Object> blanks) {
    try (InputStream in = requireNonNull(Harness.class.getResourceAsStream(template))) {
      return BLANK
          .matcher(new String(in.readAllBytes(), StandardCharsets.UTF_8))
          .replaceAll(
              blank ->
                  Matcher.quoteReplacement(requireNonNull(blanks.get(blank.group(1))).toString()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void enter(int thread) {
    out.add("THREAD#1:", thread);
    addresses.prepare(threads.place(thread).code());
  }

  @Override
  public Location locate(At at, Operand address, int bytes) {
    return addresses.locate(at, address, bytes);
  }

  @Override
  public void repeat(At at, String label) {
    waits.poll(label, "ABANDON", BoundedWaits.Patience.PROGRAM);
    out.add(
        "mov.u32 %fault, #1;\nbra HANG;",
        faults.number(FindingKind.HANG, Observation.Fault.WAIT, at));
  }

  @Override
  public void check(At at, String message) {
    out.add(
        "@%p0 atom.relaxed.#1.global.cas.b32 %w0, [%record], 0, #2;",
        waits.scope(), faults.number(FindingKind.ASSERTION, message, at));
  }

  @Override
  public void trap(At at, Instruction.Trap trap) {
    out.add("mov.u32 %fault, #1;\nbra FAIL;", faults.number(trap.kind(), trap.message(), at));
  }

  @Override
  public void barrier(At at, Instruction.Barrier barrier) {
    waits.barrier(at, barrier);
  }

  @Override
  public void gather(At at, Instruction.Exchange.Kind kind) {
    waits.gather(at, kind);
  }

  @Override
  public void attend(At at) {
    waits.attend(at);
  }

  @Override
  public void depart() {
    waits.depart();
  }

  @Override
  public void sum(At at, Instruction.Exchange exchange) {
    waits.sum(at, exchange);
  }

  @Override
  public void choose(Instruction.Choose choice) {
    out.add(
        "call (%dice), mix, (%dice);\nrem.u64 #1, %dice, #2;",
        Values.register(choice.target()), choice.options());
  }

  @Override
  public void exit(int thread) {
    Code code = threads.place(thread).code();
    BitSet loaded = new BitSet();
    // The compiler drops a plain load whose value nothing uses, and with it the line that it
    // caches.
    for (Instruction instruction :
        columns.isEmpty() ? List.<Instruction>of() : code.instructions()) {
      if (instruction instanceof Instruction.Load load && !load.mode().order().isStrong()) {
        load.targets().forEach(loaded::set);
      }
    }
    for (int column = 0; column < columns.size(); column++) {
      if (columns.get(column) instanceof Question.Column.Register register
          && threads.ownerOf(register) == thread) {
        out.add(
            "st.global.u64 [%record+#1], #2;",
            DeviceMemoryMap.RECORD_COLUMNS + 8 * column, Values.register(register.register()));
        loaded.clear(register.register());
      }
    }
    if (!loaded.isEmpty()) {
      out.add("mov.b64 %t0, 0;");
      loaded.stream()
          .forEach(register -> out.add("add.u64 %t0, %t0, #1;", Values.register(register)));
      out.add("st.relaxed.#1.global.u64 [%record+8], %t0;", waits.scope());
    }
    out.add("bra DONE;");
  }
}
