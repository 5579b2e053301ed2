package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Atomics whose results are used though they have no order. Each lane waits until nothing else can
 * run, so that all the updates are known, and with them all the results that it could have had.
 */
@SuppressWarnings("ReferenceEquality")
final class Draws {
  private static final int MOST_OPERANDS = 64;
  private static final int MOST_STEPS_AHEAD = 64;
  private static final long PATIENCE = 256;

  /** The first instruction that acts on a result, and its operand for each result. */
  private record Use(Step step, Symbol.OneOf operand) {}

  private final ProofRun run;
  private final Accessor by;
  private final OpenOrders open;
  private final Map<SyncWord, List<Draw>> pending = new LinkedHashMap<>();

  private long resumed;

  Draws(ProofRun run, Accessor by, OpenOrders open) {
    this.run = run;
    this.by = by;
    this.open = open;
  }

  boolean arePending() {
    return !pending.isEmpty();
  }

  /**
   * Whether the accessor's swap is one of several of which the first wins, and that are not tried
   * again. Each then leaves the word as an exchange would.
   */
  boolean isClaim(SyncWord word, Step step) {
    Atomic atomic = (Atomic) step.instruction;
    if (atomic.operator() != Operator.CAS) {
      return false;
    }
    long value = by.warp.read(step.inputs[1], by.lane);
    UpdateSet earlier = word.last.updates;
    Lookahead lost = new Lookahead(by.warp, by.lane, step.pc);
    lost.give(Symbol.loaded(atomic.type(), new Symbol.Constant(value)))
        .advance(symbol -> symbol, true);
    return (value & Symbol.mask(word.bytes)) != expected(step)
        && WordLoop.modeOfAccess(run, lost, word, by.warp.read(step.inputs[0], by.lane)) == null
        && (word.last.value == expected(step)
            || (earlier != null
                && word.last.start == expected(step)
                && !word.last.isBefore(by)
                && earlier.first.equals(new Operation(Operator.EXCH, atomic.type(), value))));
  }

  /** Makes the accessor's update. */
  void draw(SyncWord word, Step step, Mode mode, boolean used) {
    Atomic atomic = (Atomic) step.instruction;
    Warp warp = by.warp;
    boolean swaps = atomic.operator() == Operator.CAS;
    Operation operation =
        new Operation(
            swaps ? Operator.EXCH : atomic.operator(),
            atomic.type(),
            warp.read(step.inputs[1], by.lane));
    run.words.judge(word, mode.scope(), true);
    StrongWrite write = run.strong.newWrite(word, mode);
    if (swaps) {
      write.mayBeLeftOut();
      run.chains.rememberTries(word, mode.scope());
    }
    run.chains.update(word, write, operation);
    if (swaps && word.last.start != expected(step)) {
      throw run.refuse(Attempt.Reason.CONTESTED, word.name(), write.position());
    }
    if (used) {
      resumed = 0;
      warp.runnable &= ~(1 << by.lane);
      pendingAt(word).add(new Draw(warp, by.lane, step, mode, operation, write));
    }
  }

  /** The draws from a word, which will be looked at even if there are none. */
  List<Draw> pendingAt(SyncWord word) {
    return pending.computeIfAbsent(word, unused -> new ArrayList<>());
  }

  /**
   * Gives their results to those who have waited longest, once no lane is ready and those that have
   * been put off seem to be waiting too.
   *
   * @param idle how many of those in a row have only repeated themselves
   */
  boolean closeIfDue(int deferred, int idle) {
    boolean due = arePending() && (idle > deferred || ++resumed > PATIENCE * deferred);
    if (due) {
      resumed = 0;
      closeOldest(deferred == 0);
    }
    return due;
  }

  /** It is quiet if every lane is blocked, and none just put off. */
  private void closeOldest(boolean quiet) {
    SyncWord word = pending.keySet().iterator().next();
    IdentityHashMap<StrongWrite, Draw> byWrite = new IdentityHashMap<>();
    List<Draw> all = requireNonNull(pending.remove(word));
    all.forEach(draw -> byWrite.put(draw.write(), draw));
    if (open.tickets.goOn(word, all, quiet)) {
      return;
    }
    for (Version version = word.last; !byWrite.isEmpty(); version = version.previous) {
      if (version == null) {
        run.needsLongerHistory(word);
        return;
      }
      List<Draw> draws = new ArrayList<>();
      List<StrongWrite> others = new ArrayList<>();
      for (StrongWrite write = version.writes; write != null; write = write.next) {
        Draw draw = byWrite.remove(write);
        if (draw == null) {
          others.add(write);
        } else {
          draws.add(draw);
        }
      }
      Collections.reverse(draws);
      if (!draws.isEmpty()) {
        close(word, version, draws, others, quiet);
      }
    }
  }

  /** Lets a lane go on with one of some results. */
  void give(Draw draw, Symbol results) {
    Warp warp = draw.warp();
    Symbol symbol = open.symbols.settled(results, warp.code, draw.place(), draw.step().pc + 1);
    warp.registers[draw.place() + draw.lane()] =
        symbol instanceof Symbol.OneOf one ? one.values[0] : symbol.pin() ? symbol.bits() : 0;
    Symbols.set(warp, draw.place(), draw.lane(), symbol);
    run.wake(warp, 1 << draw.lane());
  }

  private void close(
      SyncWord word, Version version, List<Draw> draws, List<StrongWrite> others, boolean quiet) {
    Draw first = draws.get(0);
    by.of(first.warp(), 1 << first.lane(), first.step().pc);
    run.words.requireExact(word, version);
    if (version.count == 1) {
      version.taken = true;
      if (version.inherits && version.previous != null) {
        run.strong.observe(
            first.warp(),
            first.lane(),
            word.address(Route.DIRECT),
            version.previous.heads(run.joins),
            first.mode());
      }
      give(first, new Symbol.Constant(first.result(version.start)));
      return;
    }
    Map<Operation, Symbol> byOperation = new HashMap<>();
    List<Symbol> results = new ArrayList<>();
    for (Draw draw : draws) {
      results.add(
          byOperation.computeIfAbsent(
              draw.operation(),
              unused ->
                  byOperation.size() < MOST_OPERANDS ? resultsOf(draw, version) : Symbol.UNKNOWN));
    }
    boolean listed = !run.hasRoutes && results.stream().allMatch(Symbol.OneOf.class::isInstance);
    if (listed && standsIn(word, version, draws, results, others, quiet)) {
      return;
    }
    version.taken = run.keeps(Rule.NO_DRAW_COMES_LATE);
    for (int i = 0; i < draws.size(); i++) {
      give(draws.get(i), results.get(i));
    }
  }

  /** Lets a winner's stand-in go on, or those of tickets, if the results are used so. */
  private boolean standsIn(
      SyncWord word,
      Version version,
      List<Draw> draws,
      List<Symbol> results,
      List<StrongWrite> others,
      boolean quiet) {
    List<Winners.Entrants> groups = new ArrayList<>();
    for (int i = 0; i < draws.size(); i++) {
      Draw draw = draws.get(i);
      Winners.Entrants group =
          groups.stream().filter(one -> one.draws().get(0).isLike(draw)).findFirst().orElse(null);
      if (group == null) {
        Use use =
            groups.size() == MOST_OPERANDS || draw.warp().isAgent()
                ? null
                : firstUse(draw, results.get(i));
        if (use == null) {
          return false;
        }
        group =
            new Winners.Entrants(
                new ArrayList<>(), new ArrayList<>(), use.step(), use.operand().values);
        groups.add(group);
      }
      group.draws().add(draw);
      group.results().add(results.get(i));
    }
    return (groups.stream().allMatch(group -> group.branch().kind == Step.Kind.BRANCH)
            && open.winners.begin(word, version, groups, others))
        || (groups.size() == 1
            && others.isEmpty()
            && quiet
            && open.tickets.begin(word, version, draws));
  }

  private long expected(Step swap) {
    return by.warp.read(swap.inputs[2], by.lane) & Symbol.mask(swap.bytes());
  }

  /** All that an update could read: first if it is first, and at the end if it is last. */
  private static Symbol resultsOf(Draw draw, Version version) {
    List<Operation> others = requireNonNull(version.updates).without(draw.operation());
    LongSet between = Operation.partial(version.start, others);
    if (between == null) {
      return Symbol.UNKNOWN;
    }
    long[] values =
        Stream.of(
                LongStream.of(version.start),
                between.longStream().filter(value -> value != version.start).sorted(),
                LongStream.of(Operation.applyAll(version.start, others)))
            .flatMapToLong(part -> part)
            .map(draw::result)
            .toArray();
    return new Symbol.OneOf(new Object(), values);
  }

  /** This only picks the argument to try; each is checked as the run goes on. */
  private @Nullable Use firstUse(Draw draw, Symbol results) {
    FlatCode code = draw.warp().code;
    Lookahead ahead = new Lookahead(draw.warp(), draw.lane(), draw.step().pc).give(results);
    for (int left = MOST_STEPS_AHEAD; left > 0; left--) {
      Step step = ahead.advance(symbol -> symbol, true);
      for (int i = 0; step.kind != Step.Kind.COMPUTE && i < step.inputs.length; i++) {
        if (ahead.input(i) instanceof Symbol.OneOf operand
            && (step.kind != Step.Kind.STORE || i == 0 || isShared(ahead, step))) {
          return new Use(step, operand);
        }
      }
      if (step.kind == Step.Kind.BRANCH || Rejoins.successors(code, step.pc).length == 0) {
        break;
      }
      ahead.give(Symbol.UNKNOWN);
    }
    // A wait for the ticket's turn, or for something else before the ticket is used.
    for (Map.Entry<Integer, Symbol> register : ahead.replaceLive(symbol -> symbol).entrySet()) {
      if (open.symbols.settled(register.getValue(), code, register.getKey(), ahead.pc)
          instanceof Symbol.OneOf kept) {
        return new Use(draw.step(), kept);
      }
    }
    return null;
  }

  private boolean isShared(Lookahead ahead, Step store) {
    Storage storage =
        ahead.input(0) instanceof Symbol.Constant address
            ? run.addresses.find(ahead.warp, store.pc, address.bits(), 1, 1)
            : null;
    return storage != null && storage.isShared();
  }
}
