package dev.fenceline.internal.explain.index;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.ThreadView;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.analysis.PollingLoops;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** An execution seen instruction by instruction, with the look-ups that explanations share. */
public final class ExecutionIndex {
  private static final int MOST_VIEWS = 4096;

  private final Map<Integer, List<Instruction>> views = new HashMap<>();
  private final Map<Integer, PollingLoops> loops = new HashMap<>();
  private final Map<Integer, Optional<Type>> floatsIn = new HashMap<>();
  private final Execution execution;
  private final Orders orders;
  private final Names names;
  private final Budget budget;
  private final int[] firstOfStep;
  private final IdentityHashMap<Code, Map<Integer, Site>> sites = new IdentityHashMap<>();

  public ExecutionIndex(Execution execution, Orders orders, Budget budget) {
    this.budget = budget;
    this.execution = execution;
    this.orders = orders;
    names = new Names(execution.threads());
    firstOfStep = new int[execution.size()];
    for (int id = 0; id < execution.size(); id++) {
      Event event = event(id);
      int previous = event.index() == 0 ? -1 : execution.id(event.thread(), event.index() - 1);
      firstOfStep[id] = previous >= 0 && continues(previous, id) ? firstOfStep[previous] : id;
    }
  }

  private boolean continues(int previousId, int id) {
    Event previous = event(previousId);
    Event event = event(id);
    if (previous.pc() != event.pc()) {
      return false;
    }
    if (tracksTransfers(previousId) && tracksTransfers(id)) {
      // Only a second go at the instruction reads its first cell again.
      Event start = event(firstOfStep[previousId]);
      return !(event.isRead() && start.isRead() && event.access().cell() == start.access().cell());
    }
    if (isTransfer(id) && event.isAccess() && event.access().role() == Action.Role.PLAIN) {
      return previous.step() == event.step();
    }
    if (previous.isAccess() && event.isAccess()) {
      return previous.step() == event.step() || (previous.isRead() && event.isWrite());
    }
    return previous.action() instanceof Action.Arrive arrive
        && event.action() instanceof Action.Wait wait
        && arrive.meeting().equals(wait.meeting());
  }

  /** Whether an event is a transfer's own, and not its issuer's. */
  public boolean isTransfer(int id) {
    return Fabric.isAsynchronous(threads(), event(id));
  }

  /** Whether an event is part of a thread's issuing, counting or awaiting of transfers. */
  boolean tracksTransfers(int id) {
    Instruction instruction = instruction(id);
    Action action = event(id).action();
    return (instruction instanceof Instruction.Asynchronous
            || instruction instanceof Instruction.Drain
            || instruction instanceof Instruction.Mbarrier
            || instruction instanceof Instruction.TestPhase)
        && !isTransfer(id)
        && !ProxyRule.isLaunchBoundary(event(id))
        && !(action instanceof Action.Fault
            || action instanceof Action.Fence
            || action instanceof Action.Choice
            || action instanceof Action.PastBound);
  }

  /** Whether an event is an mbarrier instruction's access to its own word. */
  public boolean isMbarrier(int id) {
    return event(id).isAccess() && tracksTransfers(id);
  }

  /** Whether an event is the write by which a block's exit frees its shared memory. */
  public boolean freesShared(int id) {
    return event(id).isAccess() && instruction(id) instanceof Instruction.Exit;
  }

  public Execution execution() {
    return execution;
  }

  public Orders orders() {
    return orders;
  }

  public Names names() {
    return names;
  }

  public Threads threads() {
    return execution.threads();
  }

  public Budget budget() {
    return budget;
  }

  /** Every search for an explanation comes through here, so this is where time is watched. */
  public Event event(int id) {
    budget.poll();
    return execution.event(id);
  }

  /** The name of an event's thread. */
  public String who(int id) {
    return names.thread(event(id).thread());
  }

  /** The narrowest scope that holds the threads of two events. */
  public Scope distance(int first, int second) {
    return threads().distance(event(first).thread(), event(second).thread());
  }

  /** Whether one write is co-before another; either may be the initial one. */
  public boolean co(int first, int second) {
    return second >= 0 && orders.co(first, second);
  }

  /**
   * The order that an access or fence is written with; each half of an atomic has only its part.
   */
  public Order order(int id) {
    return instruction(id) instanceof Instruction.Atomic atomic
        ? atomic.mode().order()
        : MoralStrength.order(event(id));
  }

  /** The event after this one in its thread, or -1. */
  public int next(int id) {
    Event event = event(id);
    IntList own = execution.ofThread(event.thread());
    return event.index() + 1 < own.size() ? own.getInt(event.index() + 1) : -1;
  }

  /** The first event of the instruction that made this one. */
  public int step(int id) {
    return firstOfStep[id];
  }

  /** Every event of the instruction that made this one. */
  public IntList eventsOfStep(int id) {
    IntList events = new IntArrayList();
    for (int at = step(id); at >= 0 && step(at) == step(id); at = next(at)) {
      events.add(at);
    }
    return events;
  }

  /** A thread's instructions, with what its indices decide worked out. */
  public List<Instruction> code(int thread) {
    if (views.size() > MOST_VIEWS) {
      views.clear();
      loops.clear();
    }
    Threads.Place place = threads().place(thread);
    return views.computeIfAbsent(
        thread,
        unused ->
            ThreadView.of(
                place.code(),
                threads().program().regions(),
                threads().launchOf(thread).gpu(),
                place.block(),
                place.thread()));
  }

  public PollingLoops loops(int thread) {
    List<Instruction> code = code(thread);
    return loops.computeIfAbsent(thread, unused -> new PollingLoops(code));
  }

  /** The instruction that made an event; a thread's end counts as an exit. */
  public Instruction instruction(int id) {
    List<Instruction> code = threads().place(event(id).thread()).code().instructions();
    int pc = event(id).pc();
    return pc >= 0 && pc < code.size() ? code.get(pc) : new Instruction.Exit();
  }

  public Site site(int id) {
    return site(event(id).thread(), event(id).pc());
  }

  public Site site(int thread, int pc) {
    return sites
        .computeIfAbsent(threads().place(thread).code(), unused -> new HashMap<>())
        .computeIfAbsent(pc, unused -> threads().site(thread, pc));
  }

  /** A site, led by the outermost line of its call chain that another's does not share. */
  public static Site apartFrom(Site site, Site other) {
    List<Site.Frame> others = other.frames();
    int own = site.frames().size() - 1;
    int theirs = others.size() - 1;
    while (own > site.main() && theirs > 0 && site.frames().get(own).equals(others.get(theirs))) {
      own--;
      theirs--;
    }
    return new Site(site.frames(), own);
  }

  /** Such as "a.cu:12". */
  public String line(int id) {
    return Words.line(site(id));
  }

  /** The events of {@code thread} that some dependencies name, as far as the execution has them. */
  public IntList resolve(int thread, Sources sources) {
    IntList own = execution.ofThread(thread);
    IntList ids = new IntArrayList();
    for (int i = 0; i < sources.size() && sources.get(i) < own.size(); i++) {
      ids.add(own.getInt(sources.get(i)));
    }
    return ids;
  }

  /** The type in which an access's instruction moves its elements. */
  public Type type(int access) {
    Instruction instruction = instruction(access);
    if (instruction instanceof Instruction.Load load) {
      return load.type();
    }
    if (instruction instanceof Instruction.Store store) {
      return store.type();
    }
    if (instruction instanceof Instruction.Transfer transfer
        && transfer.operator() != Operator.MOVE) {
      return transfer.type();
    }
    return instruction instanceof Instruction.Atomic atomic ? atomic.type() : Type.U64;
  }

  /** The bits of the element in which an access starts. */
  public long elementBits(int access) {
    Action.Access own = event(access).access();
    return elementBits(access, own.offset() - own.offset() % own.width());
  }

  /** The bits of the element at an offset, which cells may split or share with its neighbours. */
  public long elementBits(int access, long start) {
    Action.Access own = event(access).access();
    long bits = 0;
    for (int id : isMbarrier(access) ? IntList.of(access) : eventsOfStep(access)) {
      Action.Access part = event(id).access();
      for (int at = 0; part.writes() == own.writes() && at < part.bytes(); at++) {
        long position = part.offset() + at - start;
        if (position >= 0 && position < own.width()) {
          bits |= (event(id).value() >>> (8 * at) & 0xFF) << (8 * position);
        }
      }
    }
    return bits;
  }

  /** The value of the element or elements that an access touches, as their type reads them. */
  public String value(int access) {
    Action.Access own = event(access).access();
    long start = own.offset() - own.offset() % own.width();
    return values(access, start, own.offset() + own.bytes() - start);
  }

  /** What the instruction of an access read, or wrote, in a range: "7" or "{1, 2}". */
  String values(int access, long start, long bytes) {
    int writer = event(access).isWrite() ? access : execution.source(access);
    if (writer >= 0 && isMbarrier(writer) && event(writer).value() != 0) {
      return "mbarrier state";
    }
    List<String> values = new ArrayList<>();
    Type type = shownType(access);
    int width = event(access).access().width();
    for (long at = start; at < start + bytes; at += width) {
      long bits = elementBits(access, at);
      for (int part = 0; part < Math.min(width, start + bytes - at); part += type.bytes()) {
        values.add(Arithmetic.format(type, bits >>> (8 * part)));
      }
    }
    return values.size() > 1 ? "{" + String.join(", ", values) + "}" : String.join("", values);
  }

  /** Compilers move floats as bits, and copies have no type, so the memory says what it holds. */
  private Type shownType(int access) {
    Action.Access own = event(access).access();
    Type type = type(access);
    Type declared = threads().program().regions().get(own.region()).type();
    if (type.isFloat() || isMbarrier(access)) {
      return type;
    } else if (isTransfer(access) && declared.bytes() > 1 && declared.bytes() <= own.width()) {
      return declared;
    } else if (declared.isFloat() && declared.bytes() <= own.width()) {
      return declared;
    }
    return floatsIn
        .computeIfAbsent(own.region(), this::floatType)
        .filter(found -> found.bytes() == own.width())
        .orElse(type);
  }

  /** The type of some instruction that takes a region to hold floats. */
  private Optional<Type> floatType(int region) {
    return IntStream.range(0, execution.size())
        .filter(id -> event(id).isAccess() && event(id).access().region() == region)
        .mapToObj(this::type)
        .filter(Type::isFloat)
        .findFirst();
  }

  /** The element that an access is a part of, by name. */
  public String memory(int access) {
    return names.element(event(access).access());
  }

  /** Such as "load", "store", "atomic", "red", "put" or "fence". */
  public String noun(int id) {
    Event event = event(id);
    if (!event.isAccess()) {
      return "fence";
    }
    if (freesShared(id)) {
      return "block's exit";
    }
    if (event.tensorCore() != null) {
      return event.tensorCore().operation().ptx();
    }
    if (isTransfer(id) || isMbarrier(id)) {
      return AsyncText.noun(this, id);
    }
    return switch (event.access().role()) {
      case PLAIN -> event.isWrite() ? "store" : "load";
      case ATOMIC -> "atomic";
      case REDUCTION -> "red";
    };
  }

  /** Such as "the store at a.cu:12". */
  public String the(int id) {
    return "the " + noun(id) + " at " + line(id);
  }

  /** Such as "the 7 that P0 wrote at a.cu:12", or "the initial value". */
  public String origin(int write) {
    return write < 0
        ? "the initial value"
        : "the " + value(write) + " that " + who(write) + " wrote at " + line(write);
  }
}
