package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Takes and releases locks. The run orders no section after another. It shows instead that each
 * would synchronise with any next one, and ends whatever the others do.
 */
@SuppressWarnings("ReferenceEquality")
final class Locks {
  private static final Symbol DRAWN = new Symbol.Variable(0, null, 0);

  /** The number of a section's turn, which is good only for handing on the next. */
  private record Ticket(long bits, int section) implements Symbol {}

  /** The draws that have been taken for those of ticket locks. */
  final Set<OpenPlan.Site> ticketSites = new HashSet<>();

  private final ProofRun run;
  private final Accessor by;
  private final OpenOrders open;
  private final WaitAnalysis analysis;
  private int openSections;

  /** Whether the access that is being judged is one of a lock's own. */
  private boolean operating;

  Locks(ProofRun run, Accessor by, OpenOrders open) {
    this.run = run;
    this.by = by;
    this.open = open;
    analysis = new WaitAnalysis(run, by, new Probe(run));
  }

  boolean anyOpen() {
    return openSections > 0;
  }

  @Nullable Section sectionOf(Warp warp, int lane) {
    List<Section> sections = openSections == 0 ? List.of() : warp.block.waits().sections;
    for (int i = sections.size() - 1; i >= 0; i--) {
      if (sections.get(i).acquiredBy(warp, lane) != null) {
        return sections.get(i);
      }
    }
    return null;
  }

  /** Any other access of a lock's word must follow all its sections. */
  void requireIdle(Lock lock) {
    requireAlone(
        operating || (lock.open == null && requireNonNull(lock.version).isBaseBefore(by)), lock);
  }

  /** Takes the accessor's lane through a loop that takes a lock, or leaves it waiting there. */
  boolean acquire(SyncWord word, Step step, Mode mode) {
    Lock known = current(word);
    Lock turn = known == null || known.partner == null || known.tellsTurn ? known : known.partner;
    if (turn != null && turn.open != null) {
      by.warp.pcs[by.lane] = step.pc;
      by.warp.runnable &= ~(1 << by.lane);
      by.warp.polling |= 1 << by.lane;
      turn.waiting.add(new Warp.Lanes(by.warp, 1 << by.lane));
      return true;
    }
    WordLoop loop = WordLoop.taking(run, word, new Lookahead(by.warp, by.lane, step.pc));
    if (loop == null) {
      return drawTicket(word, step, mode) || retries(word, step, mode);
    }
    take(word, loop.held, loop.needsHeldAlike, loop.weakest());
    loop.end().commit(variable -> Symbol.UNKNOWN);
    return true;
  }

  /** Takes the accessor's lane past the try that succeeds. */
  void take(LockTry taking) {
    Step step = taking.step();
    take(taking.word(), taking.held(), true, taking.mode());
    by.warp.registers[step.outputs[0] + by.lane] = Arithmetic.normalise(step.type(), taking.free());
    by.warp.pcs[by.lane] = step.pc + 1;
  }

  /** Runs the accessor's access if it ends a section, or reads whose turn that is. */
  boolean runInSection(SyncWord word, Step step, Mode mode) {
    Lock lock = word.lock;
    Section section = lock == null ? null : lock.open;
    if (lock == null
        || section == null
        || section.warp.block != by.warp.block
        || !by.follows(section.taken)) {
      return false;
    }
    Symbol ticket = section.ticket;
    boolean ends =
        step.kind != Step.Kind.LOAD && (ticket == null ? frees(lock, step) : handsOn(ticket, step));
    if (!ends && (ticket == null || step.kind != Step.Kind.LOAD)) {
      return false;
    }
    StrongWrite write = write(lock, ends ? mode : Mode.of(Order.RELAXED, mode.scope()));
    for (int place : step.outputs) {
      Symbol found =
          Symbol.loaded(step.type(), ticket == null ? new Symbol.Constant(lock.held) : ticket);
      by.warp.registers[place + by.lane] = found.bits();
      Symbols.set(by.warp, place, by.lane, found);
    }
    if (ends) {
      leave(section, write);
    } else {
      section.readers.add(write);
    }
    return true;
  }

  private void take(SyncWord word, long held, boolean needsHeldAlike, Mode mode) {
    Lock lock = lockOn(word, held);
    lock.heldAlike &= lock.held == held;
    lock.needsHeldAlike |= needsHeldAlike && run.keeps(Rule.HOLDERS_LEAVE_ONE_VALUE);
    lock.held = held;
    require(lock.partner == null && (lock.heldAlike || !lock.needsHeldAlike), lock);
    enter(lock, mode);
  }

  /** A loop with a watchdog, a vote or a barrier in it is decided as any such wait is. */
  private boolean retries(SyncWord word, Step step, Mode mode) {
    LockTry taking = LockTry.of(word, by.warp, by.lane, step, mode);
    if (taking == null) {
      return false;
    } else if (by.warp.code.loops().meetsOthers(step.pc)) {
      return run.groups.parksFor(taking, by.warp, by.lane);
    }
    boolean takes = by.warp.code.loops().hasCountingWait() && analysis.retriesUntil(taking);
    if (takes) {
      take(taking);
    }
    return takes;
  }

  /** A draw of one ticket, and at once a wait until another word holds it. */
  private boolean drawTicket(SyncWord counter, Step step, Mode mode) {
    Lookahead ahead = new Lookahead(by.warp, by.lane, step.pc);
    OpenPlan.Site site = new OpenPlan.Site(counter.page.storage.region.name(), step.pc);
    if (counter.bytes < Integer.BYTES || !addsOne(step) || open.plan.needBlocks.contains(site)) {
      return false;
    }
    Step poll = ahead.give(Symbol.loaded(step.type(), DRAWN)).advance(symbol -> symbol, true);
    boolean reads = poll.kind == Step.Kind.LOAD || poll.kind == Step.Kind.ATOMIC;
    Storage storage =
        reads && poll.bytes() == counter.bytes && ahead.input(0) instanceof Symbol.Constant address
            ? run.addresses.find(by.warp, poll.pc, address.bits(), counter.bytes, counter.bytes)
            : null;
    SyncWord word =
        storage == null ? null : open.scalarWord(by.warp, poll, storage, run.addresses.offset);
    WordLoop loop =
        word == null || word == counter || word.last.value != counter.last.value
            ? null
            : WordLoop.awaiting(run, word, WordLoop.Kind.POLLS, ahead, DRAWN);
    if (word == null || loop == null) {
      return false;
    }
    ticketSites.add(site);
    Lock tickets = lockOn(counter, 0);
    Lock turn = lockOn(word, 0);
    if (tickets.version == null && turn.version == null) {
      tickets.partner = turn;
      turn.partner = tickets;
      turn.tellsTurn = true;
    }
    require(turn.tellsTurn && turn.partner == tickets && turn.open == null, turn);
    write(tickets, Mode.of(Order.RELAXED, mode.scope()));
    turn.narrowTo(mode.scope());
    tickets.advance();
    Symbol ticket = new Ticket(turn.free, run.streams.newKey());
    enter(turn, loop.weakest()).ticket = ticket;
    loop.end().commit(variable -> variable.equals(DRAWN) ? ticket : Symbol.UNKNOWN);
    return true;
  }

  private static @Nullable Lock current(SyncWord word) {
    return word.lock != null && word.lock.version == word.last ? word.lock : null;
  }

  /** The lock that the accessor is about to use, which must follow all other uses of its word. */
  private Lock lockOn(SyncWord word, long held) {
    Lock lock = current(word);
    if (lock == null
        || (lock.place.launch() != by.place().launch() && word.last.isBaseBefore(by))) {
      open.memory.access(word.page, word.offset, word.bytes, false);
      run.words.requireExact(word, word.last);
      lock = new Lock(word, held, by.place());
    }
    for (StrongRead read = word.reads; read != null; read = read.next) {
      requireAlone(by.follows(read), lock);
    }
    requireAlone(lock.previous.isBefore(by), lock);
    return lock;
  }

  private Section enter(Lock lock, Mode mode) {
    StrongWrite write = write(lock, Mode.of(Order.RELAXED, mode.scope()));
    Section section = new Section(lock, by.warp, by.lane, write, run.streams.newKey());
    lock.open = section;
    openSections++;
    by.warp.block.waits().sections.add(section);
    run.strong.observe(by.warp, by.lane, lock.word.address(Route.DIRECT), section.heads, mode);
    return section;
  }

  private void leave(Section section, StrongWrite write) {
    Lock lock = section.lock;
    BlockWaits waits = by.warp.block.waits();
    if (write.key != section.taken.key) {
      section.met = Section.Met.BLOCK;
    }
    require(
        (waits.endsByItself(section) && !by.warp.isAgent())
            || !run.keeps(Rule.SECTIONS_DO_NOT_WAIT),
        lock);
    requireAlone(section.readers.stream().allMatch(write::follows), lock);
    Scope passed = section.passedOnBy(write.heads);
    // Were it to pass nothing on, the sections on either side of it would not be ordered.
    if (run.keeps(Rule.EVERY_SECTION_PASSES_ON)) {
      require(passed != null, lock);
      lock.narrowTo(requireNonNull(passed));
    }
    section.words.forEach(guarded -> guarded.close(write.heads));
    require(lock.isWideEnough() || !run.keeps(Rule.LOCK_IS_IN_SCOPE), lock);
    Patterns<Release>[] patterns = section.warp.patterns;
    patterns[section.lane] =
        patterns[section.lane].forgetting(lock.word.address(Route.DIRECT), section.heads);
    waits.sections.remove(section);
    lock.open = null;
    openSections--;
    if (lock.tellsTurn) {
      lock.advance();
    }
    Warp.Lanes next = lock.waiting.poll();
    if (next != null) {
      next.warp().polling &= ~next.mask();
      run.wake(next.warp(), next.mask());
    }
    run.wakeWaiters(lock.word);
  }

  private boolean frees(Lock lock, Step step) {
    long mask = Symbol.mask(step.bytes());
    open.symbols.require(by.warp, by.lane, step, step.inputs[1]);
    long value = by.warp.read(step.inputs[1], by.lane);
    if (step.instruction instanceof Atomic atomic) {
      boolean fails =
          atomic.operator() == Operator.CAS
              && (by.warp.read(step.inputs[2], by.lane) & mask) != lock.held;
      value =
          fails
              ? lock.held
              : new Operation(atomic.operator(), atomic.type(), value).applyTo(lock.held);
    }
    return (value & mask) == lock.free;
  }

  private boolean handsOn(Symbol ticket, Step step) {
    Symbol value =
        step.kind == Step.Kind.STORE ? Symbols.of(by.warp, step.inputs[1], by.lane) : null;
    List<Operation> updates =
        value == null
            ? null
            : Updates.of(value, ticket, step.bytes(), Symbol.Constant.class::isInstance);
    return addsOne(step)
        || (updates != null
            && updates.size() == 1
            && updates.get(0).operator() == Operator.ADD
            && !updates.get(0).type().isFloat()
            && updates.get(0).operand() == 1);
  }

  private boolean addsOne(Step step) {
    return step.instruction instanceof Atomic atomic
        && atomic.operator() == Operator.ADD
        && !atomic.type().isFloat()
        && Symbols.of(by.warp, step.inputs[1], by.lane) == null
        && by.warp.read(step.inputs[1], by.lane) == 1;
  }

  private StrongWrite write(Lock lock, Mode mode) {
    SyncWord word = lock.word;
    operating = true;
    run.words.judge(word, mode.scope(), true);
    operating = false;
    lock.include(by.place());
    lock.narrowTo(mode.scope());
    StrongWrite write = run.strong.newWrite(word, mode);
    if (lock.version == null) {
      lock.version = run.chains.linkLock(word, write);
      word.lock = lock;
      open.memory.of(word.page);
    } else {
      lock.version.add(write);
    }
    return write;
  }

  private void requireAlone(boolean kept, Lock lock) {
    require(kept || !run.keeps(Rule.LOCK_IS_LEFT_ALONE), lock);
  }

  private void require(boolean kept, Lock lock) {
    if (!kept) {
      throw run.refuse(Attempt.Reason.CONTESTED, lock.word.name(), by.position());
    }
  }
}
