package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.LazyClock;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.kernel.Order;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.Arrays;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Branches that only the last, or the first, of some draws takes. No winner is chosen. A stand-in
 * thread takes the winner's side, and then every real one the other side, on which it may only
 * read. Where the sides rejoin, each must be left with no more than it would have had as the
 * winner.
 */
@SuppressWarnings("ReferenceEquality")
final class Winners {
  /** The two sides of one such branch. */
  static final class Detour {
    private final Warp standIn;
    private final List<Draw> draws;
    private final List<Symbol> losing;
    private final OpenPlan.Site site;
    private final int rejoin;
    private final BitSet written;

    /** The updates that the winner has observed, if it is the last. */
    private final @Nullable Version observed;

    private final Int2IntMap positions = new Int2IntOpenHashMap();
    private Clock known = Clock.ZERO;
    private int unfinished;

    private Detour(
        Warp standIn,
        List<Draw> draws,
        List<Symbol> losing,
        OpenPlan.Site site,
        int rejoin,
        @Nullable Version observed) {
      this.standIn = standIn;
      this.draws = draws;
      this.losing = losing;
      this.site = site;
      this.rejoin = rejoin;
      this.observed = observed;
      written = Rejoins.written(standIn.code, site.pc(), rejoin);
      draws.forEach(draw -> positions.put(draw.write().key, positions.size()));
      unfinished = draws.size();
    }

    private boolean endsAt(Step step) {
      return step.pc == rejoin || step.instruction instanceof Exit;
    }

    private int positionOf(Warp warp, int lane) {
      return positions.get(warp.key + lane);
    }

    /** What a lane would know at the end as the winner. */
    private Clock knownTo(Warp warp, int lane, JoinCache joins) {
      StrongWrite draw = draws.get(positionOf(warp, lane)).write();
      return known.join(draw.causal, joins).with(draw.key, warp.time);
    }
  }

  private final ProofRun run;
  private final Accessor by;
  private final OpenOrders open;
  private final Set<Detour> unfinished = new LinkedHashSet<>();

  /** By the key of each stand-in, the keys of those that it stood for. */
  private final Int2ObjectMap<IntSet> candidates = new Int2ObjectOpenHashMap<>();

  Winners(ProofRun run, Accessor by, OpenOrders open) {
    this.run = run;
    this.by = by;
    this.open = open;
  }

  static boolean isOnDetour(Warp warp, int lane) {
    return detourOf(warp, lane) != null;
  }

  /** After a run that is no proof: whether to try again with whole blocks as stand-ins. */
  boolean giveWay() {
    boolean any = false;
    for (Detour detour : unfinished) {
      any |= open.plan.needBlocks.add(detour.site);
    }
    return any;
  }

  /** Starts the winner's side, if a branch has one. Its condition is given for each result. */
  boolean begin(
      SyncWord word,
      Version version,
      List<Draw> draws,
      List<StrongWrite> others,
      List<Symbol> results,
      Step branch,
      Symbol.OneOf condition) {
    Draw first = draws.get(0);
    OpenPlan.Site site = new OpenPlan.Site(word.page.storage.region.name(), first.step().pc);
    boolean last = standsOut(condition.values, condition.values.length - 1);
    if (open.plan.needBlocks.contains(site)
        || draws.stream().anyMatch(draw -> isOnDetour(draw.warp(), draw.lane()))
        || !(last
            ? oneIsLast(draws, others, results)
            : standsOut(condition.values, 0) && oneIsFirst(version, draws))) {
      return false;
    }
    version.taken = run.keeps(Rule.NO_DRAW_COMES_LATE);
    IdentityHashMap<Symbol, Symbol> losing = new IdentityHashMap<>();
    long[] winning = new long[draws.size()];
    for (int i = 0; i < winning.length; i++) {
      long[] values = ((Symbol.OneOf) results.get(i)).values;
      winning[i] = values[last ? values.length - 1 : 0];
      losing.computeIfAbsent(
          results.get(i),
          unused ->
              new Symbol.OneOf(
                  new Object(),
                  Arrays.copyOfRange(values, last ? 0 : 1, values.length - (last ? 1 : 0))));
    }
    Warp standIn = standIn(draws, winning);
    Detour detour =
        new Detour(
            standIn,
            draws,
            results.stream().map(losing::get).toList(),
            site,
            Rejoins.after(standIn.code, branch.pc),
            last ? version : null);
    standIn.detours = new Detour[] {detour};
    unfinished.add(detour);
    candidates.put(standIn.key, detour.positions.keySet());
    if (last) {
      open.tickets.observeAll(word, version, standIn, 0, first);
    }
    run.wake(standIn, 1);
    return true;
  }

  /** As {@link OpenOrders#before}. */
  boolean before(Warp warp, Step step, int active) {
    for (int left = active; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      Detour detour = detourOf(warp, lane);
      if (detour == null) {
        continue;
      }
      boolean wins = detour.standIn == warp;
      if (detour.endsAt(step) && wins) {
        warp.pcs[0] = step.pc;
        endWinner(detour);
        return false;
      } else if (detour.endsAt(step)) {
        endLoser(detour, warp, lane, step);
      } else {
        require(wins ? mayWin(step) : mayLose(warp, lane, step), warp.at(lane, step.pc));
      }
    }
    return true;
  }

  boolean stopsTry(Warp warp, int lane, Step step) {
    Detour detour = detourOf(warp, lane);
    return detour != null
        && (detour.endsAt(step)
            || step.kind == Step.Kind.TEST_PHASE
            || (step.kind == Step.Kind.FENCE && detour.standIn != warp));
  }

  /** A loser's fence releases nothing, since the winner does not run it. */
  boolean fence(Warp warp, int lane, Fence fence) {
    Detour detour = detourOf(warp, lane);
    boolean loses =
        detour != null && detour.standIn != warp && run.keeps(Rule.WINNER_KNOWS_NO_LESS);
    if (loses && fence.order().acquires()) {
      run.strong.fence(warp, lane, Order.ACQUIRE, fence.scope());
    }
    return loses;
  }

  /** A loser may wait only for what the winner has seen. */
  void took(StrongRead read) {
    Detour detour = detourOf(by.warp, by.lane);
    if (detour == null || detour.standIn == by.warp || !run.keeps(Rule.WINNER_KNOWS_NO_LESS)) {
      return;
    }
    Version source = read.source;
    if (source == null || source == detour.observed) {
      return;
    }
    Clock known = detour.knownTo(by.warp, by.lane, run.joins);
    for (StrongWrite write = source.writes; write != null; write = write.next) {
      require(known.get(write.key) >= write.time, by.position());
    }
    for (ReleaseHeads<Release> at = source.heads(run.joins); at != null; at = at.older()) {
      Release head = at.head();
      require(known.get(head.key()) >= head.time() && known.includes(head.causal()), by.position());
    }
  }

  private static @Nullable Detour detourOf(Warp warp, int lane) {
    return warp.detours == null ? null : warp.detours[lane];
  }

  private static boolean standsOut(long[] conditions, int one) {
    return IntStream.range(0, conditions.length)
        .allMatch(i -> i == one || (conditions[i] == 0) != (conditions[one] == 0));
  }

  /** Whether a draw is the last update, and none can find what it would as the last before then. */
  private boolean oneIsLast(List<Draw> draws, List<StrongWrite> others, List<Symbol> results) {
    IntSet keys = new IntOpenHashSet();
    draws.forEach(draw -> keys.add(draw.write().key));
    for (StrongWrite other : run.keeps(Rule.ONE_DRAW_WINS) ? others : List.<StrongWrite>of()) {
      // An earlier winner's update is before that thread's next draw, whichever thread it was.
      IntSet stoodFor = candidates.get(other.key);
      if ((stoodFor == null || !keys.containsAll(stoodFor))
          && draws.stream().noneMatch(draw -> draw.write().follows(other))) {
        return false;
      }
    }
    return results.stream()
        .distinct()
        .map(symbol -> ((Symbol.OneOf) symbol).values)
        .allMatch(
            values ->
                Arrays.stream(values).filter(value -> value == values[values.length - 1]).count()
                    == 1);
  }

  /** Whether all the updates are draws, and the word does not come back to its start. */
  private static boolean oneIsFirst(Version version, List<Draw> draws) {
    long value = version.start;
    for (int i = 1; i < draws.size(); i++) {
      value = draws.get(0).operation().applyTo(value);
      if (value == version.start) {
        return false;
      }
    }
    return version.count == draws.size() && requireNonNull(version.updates).areEqual();
  }

  private static boolean mayWin(Step step) {
    return step.kind != Step.Kind.TEST_PHASE
        && (step.kind != Step.Kind.OTHER || isInert(step) || isInitialising(step));
  }

  private boolean mayLose(Warp warp, int lane, Step step) {
    return switch (step.kind) {
      case STORE -> !run.keeps(Rule.LOSERS_ONLY_READ);
      case TEST_PHASE -> false;
      case ATOMIC ->
          ((Atomic) step.instruction).operator() != Operator.CAS
              && Probe.isPoll(warp.code, step, warp.read(step.inputs[1], lane));
      case OTHER -> isInert(step);
      default -> true;
    };
  }

  private static boolean isInert(Step step) {
    return step.instruction instanceof Check || step.instruction instanceof Trap;
  }

  private static boolean isInitialising(Step step) {
    return step.instruction instanceof Mbarrier mbarrier
        && (mbarrier.kind() == Mbarrier.Kind.INIT || mbarrier.kind() == Mbarrier.Kind.INVAL);
  }

  /** A lane that has, in each register, what any of the draws has there. */
  private Warp standIn(List<Draw> draws, long[] results) {
    Draw first = draws.get(0);
    Warp like = first.warp();
    FlatCode code = like.code;
    int key = run.streams.newKey();
    Block block = like.block;
    if (draws.stream().anyMatch(draw -> draw.warp().block != like.block)) {
      open.standIns.replace(draws);
      block =
          open.standIns.newBlock(like.block, new StandIn(Drawer.Unit.THREAD, null, 0, null), key);
    }
    Warp standIn =
        new Warp(block, code, like.firstThread + first.lane(), 1, key, block.launch.firstTime);
    standIn.common =
        draws.stream().map(draw -> draw.write().causal).reduce(Clock::meet).orElseThrow();
    standIn.causal[0] = LazyClock.of(standIn.common);
    standIn.pcs[0] = first.step().pc + 1;
    Object family = new Object();
    for (int place = 0; place <= code.uniform; place += code.width) {
      int register = code.registerAt(place);
      if (register < code.code.registers() && !code.isLive(register, standIn.pcs[0])) {
        continue;
      }
      long[] values = place == first.place() ? results : new long[draws.size()];
      boolean known = true;
      for (int i = 0; values != results && i < values.length; i++) {
        Draw draw = draws.get(i);
        Symbol symbol = Symbols.of(draw.warp(), place, draw.lane());
        known &= symbol == null || symbol.pin();
        values[i] = draw.warp().read(place, draw.lane());
        if (register < code.code.registers()) {
          Taints.set(
              standIn,
              place,
              0,
              Taint.union(
                  Taints.of(standIn, place, 0), Taints.of(draw.warp(), place, draw.lane())));
        }
      }
      Symbol.OneOf any = new Symbol.OneOf(family, values);
      standIn.registers[place] = values[0];
      if (run.keeps(Rule.STAND_IN_KNOWS_NO_MORE)) {
        Symbols.set(standIn, place, 0, !known ? Symbol.UNKNOWN : any.varying == 0 ? null : any);
      }
    }
    return standIn;
  }

  private void endWinner(Detour detour) {
    Warp standIn = detour.standIn;
    LaunchRun launch = standIn.block.launch;
    standIn.runnable = 0;
    standIn.addPast(1, launch.causalEnd, launch.forcedEnd);
    StandIns.end(standIn, 1);
    launch.lastTime = Math.max(launch.lastTime, standIn.time);
    detour.known = standIn.causal[0].toClock(run.joins).with(standIn.key, standIn.time);
    for (int i = 0; i < detour.draws.size(); i++) {
      Draw draw = detour.draws.get(i);
      Warp warp = draw.warp();
      warp.detours = warp.detours == null ? new Detour[warp.pcs.length] : warp.detours;
      warp.detours[draw.lane()] = detour;
      open.draws.give(draw, detour.losing.get(i));
    }
  }

  private void endLoser(Detour detour, Warp warp, int lane, Step step) {
    Warp standIn = detour.standIn;
    Position position = warp.at(lane, step.pc);
    FlatCode code = warp.code;
    require(
        detour.knownTo(warp, lane, run.joins).includes(warp.causal[lane].toClock(run.joins))
            || !run.keeps(Rule.WINNER_KNOWS_NO_LESS),
        position);
    require(
        step.pc == standIn.pcs[0]
            || (step.instruction instanceof Exit
                && code.steps[standIn.pcs[0]].instruction instanceof Exit),
        position);
    int candidate = detour.positionOf(warp, lane);
    for (int register : detour.written.stream().toArray()) {
      int place = register * code.width;
      if (code.isLive(register, step.pc) && run.keeps(Rule.SIDES_REJOIN_ALIKE)) {
        long used = open.symbols.usedBits(code, place, step.pc);
        Symbol own = Symbols.of(warp, place, lane);
        Symbol won = Symbols.of(standIn, place, 0);
        long value =
            won instanceof Symbol.OneOf one ? one.values[candidate] : standIn.registers[place];
        require(
            (own == null || open.symbols.settled(own, code, place, step.pc).pin())
                && (won == null || won instanceof Symbol.OneOf)
                && ((value ^ warp.read(place, lane)) & used) == 0
                && Taints.of(standIn, place, 0) == null,
            position);
      }
    }
    requireNonNull(warp.detours)[lane] = null;
    if (--detour.unfinished == 0) {
      unfinished.remove(detour);
    }
  }

  private void require(boolean kept, Position position) {
    if (!kept) {
      throw run.refuse(Attempt.Reason.CONTESTED, position);
    }
  }
}
