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
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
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
  /** Some draws at one instruction, with what each could get, and the branch on that. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Entrants(List<Draw> draws, List<Symbol> results, Step branch, long[] conditions) {}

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

    /** Those of all the draws, itself first if its stand-in is the one that runs. */
    private List<Detour> siblings = List.of();

    /** For each lane that is itself a stand-in, the detour on which it was. */
    private final Int2ObjectMap<Detour> outer = new Int2ObjectOpenHashMap<>(0);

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

  private static final int MOST_COMPARED = 64;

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

  /** Whether a warp may be a winner that makes the accesses of other instructions too. */
  static boolean standsForOtherLines(Warp warp) {
    Detour detour = detourOf(warp, 0);
    return detour != null && detour.siblings.size() > 1;
  }

  /** After a run that is no proof: whether to try again with whole blocks as stand-ins. */
  boolean giveWay() {
    boolean any = false;
    for (Detour detour : unfinished) {
      any |= open.plan.needBlocks.add(detour.site);
    }
    return any;
  }

  /**
   * Starts the winner's side, if each branch has one. Of draws at several instructions, as by those
   * who only arrive and those who wait too, one stand-in runs; the others must be about to do just
   * the same.
   */
  boolean begin(SyncWord word, Version version, List<Entrants> groups, List<StrongWrite> others) {
    List<Draw> draws = groups.stream().flatMap(group -> group.draws().stream()).toList();
    List<Symbol> results = groups.stream().flatMap(group -> group.results().stream()).toList();
    boolean last =
        groups.stream()
            .allMatch(group -> standsOut(group.conditions(), group.conditions().length - 1));
    boolean first = groups.stream().allMatch(group -> standsOut(group.conditions(), 0));
    if (!(last ? oneIsLast(draws, others, results) : first && oneIsFirst(version, draws))) {
      return false;
    }
    Block block = open.standIns.blockForWinnerOf(draws);
    Clock past = draws.stream().map(draw -> draw.write().causal).reduce(Clock::meet).orElseThrow();
    List<Detour> detours =
        groups.stream().map(group -> detour(word, last ? version : null, group, block)).toList();
    Detour runs = detours.get(0);
    if (detours.stream().anyMatch(detour -> open.plan.needBlocks.contains(detour.site))
        || !areAlike(detours)) {
      return false;
    }
    version.taken = run.keeps(Rule.NO_DRAW_COMES_LATE);
    detours.forEach(detour -> detour.siblings = detours);
    unfinished.addAll(detours);
    Warp standIn = runs.standIn;
    standIn.common = past;
    standIn.causal[0] = LazyClock.of(past);
    standIn.forced[0] = LazyClock.ZERO;
    standIn.detours = new Detour[] {runs};
    candidates.put(
        standIn.key, IntOpenHashSet.toSet(draws.stream().mapToInt(draw -> draw.write().key)));
    if (last) {
      open.tickets.observeAll(word, version, standIn, 0, draws.get(0));
    }
    run.wake(standIn, 1);
    return true;
  }

  private Detour detour(SyncWord word, @Nullable Version observed, Entrants group, Block block) {
    boolean last = observed != null;
    IdentityHashMap<Symbol, Symbol> losing = new IdentityHashMap<>();
    long[] winning = new long[group.draws().size()];
    for (int i = 0; i < winning.length; i++) {
      long[] values = ((Symbol.OneOf) group.results().get(i)).values;
      winning[i] = values[last ? values.length - 1 : 0];
      losing.computeIfAbsent(
          group.results().get(i),
          unused ->
              new Symbol.OneOf(
                  new Object(),
                  Arrays.copyOfRange(values, last ? 0 : 1, values.length - (last ? 1 : 0))));
    }
    Warp standIn = open.standIns.winner(block, group.draws(), winning);
    return new Detour(
        standIn,
        group.draws(),
        group.results().stream().map(losing::get).toList(),
        new OpenPlan.Site(word.page.storage.region.name(), group.draws().get(0).step().pc),
        Rejoins.after(standIn.code, group.branch().pc),
        observed);
  }

  /** If the stand-ins would all make the same accesses, takes all but the first to their ends. */
  private boolean areAlike(List<Detour> detours) {
    List<Object> wanted = null;
    for (Detour detour : detours.size() == 1 ? List.<Detour>of() : detours) {
      Lookahead ahead = new Lookahead(detour.standIn, 0, detour.standIn.pcs[0]);
      List<Object> accesses = accessesOf(detour, ahead);
      if (accesses == null
          || (wanted != null
              && !wanted.equals(accesses)
              && run.keeps(Rule.STAND_IN_KNOWS_NO_MORE))) {
        return false;
      } else if (wanted != null) {
        ahead.commit(variable -> Symbol.UNKNOWN);
      }
      wanted = accesses;
    }
    return true;
  }

  /**
   * The draw's qualifiers and what follows it, if that is a few fences and accesses with no choice.
   */
  private @Nullable List<Object> accessesOf(Detour detour, Lookahead ahead) {
    List<Object> accesses = new ArrayList<>(List.of(detour.draws.get(0).mode()));
    ahead.limit = detour.rejoin;
    for (Step step = ahead.advance(symbol -> symbol, true);
        !detour.endsAt(step);
        step = ahead.advance(symbol -> symbol, true)) {
      if (step.instruction instanceof Fence fence) {
        accesses.add(fence);
      } else if (step.kind == Step.Kind.LOAD
          || step.kind == Step.Kind.STORE
          || step.kind == Step.Kind.ATOMIC) {
        Mode mode = run.qualifiers.mode(ahead.warp, step, false);
        // Only the end of one launch is known to follow a plain load.
        if (step.kind == Step.Kind.LOAD
            && !mode.order().isStrong()
            && ahead.warp.block.place.gpu() < 0) {
          return null;
        }
        Operator operator =
            step.instruction instanceof Atomic atomic ? atomic.operator() : Operator.MOVE;
        accesses.add(
            List.of(
                step.kind, operator, step.type(), step.outputs.length, step.writtenMode(), mode));
        IntStream.range(0, step.inputs.length).mapToObj(ahead::input).forEach(accesses::add);
      } else {
        return null;
      }
      if (accesses.size() > MOST_COMPARED
          || accesses.contains(Symbol.UNKNOWN)
          || step.outputs.length > 1
          || ahead.meetsTaint()) {
        return null;
      }
      step.reached = true;
      ahead.give(new Symbol.Variable(accesses.size(), null, 0));
    }
    return ahead.hidesTaint() || run.qualifiers.watchesPolls() ? null : accesses;
  }

  /** As {@link OpenOrders#before}. */
  boolean before(Warp warp, Step step, int active) {
    for (int left = active; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      Detour detour = detourOf(warp, lane);
      if (detour != null && detour.standIn != warp && detour.endsAt(step)) {
        endLoser(detour, warp, lane, step);
        detour = detourOf(warp, lane);
      }
      if (detour != null && detour.endsAt(step)) {
        warp.pcs[0] = step.pc;
        endWinner(detour);
        return false;
      } else if (detour != null) {
        Detour outer = detour.outer.get(warp.key + lane);
        require(
            detour.standIn == warp
                ? mayWin(step)
                : mayLose(warp, lane, step) && (outer == null || !outer.endsAt(step)),
            warp.at(lane, step.pc));
      }
    }
    return true;
  }

  boolean stopsTry(Warp warp, int lane, Step step) {
    Detour detour = detourOf(warp, lane);
    return detour != null
        && (detour.endsAt(step)
            || (detour.outer.containsKey(warp.key + lane)
                && detour.outer.get(warp.key + lane).endsAt(step))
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
          ((Atomic) step.instruction).operator() == Operator.CAS
              ? warp.read(step.inputs[1], lane) == warp.read(step.inputs[2], lane)
              : Probe.isPoll(warp.code, step, warp.read(step.inputs[1], lane));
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

  private void endWinner(Detour first) {
    Warp standIn = first.standIn;
    LaunchRun launch = standIn.block.launch;
    standIn.runnable = 0;
    if (standIn.block.place.gpu() >= 0) {
      standIn.addPast(1, launch.causalEnd, launch.forcedEnd);
      StandIns.end(standIn, 1);
      launch.lastTime = Math.max(launch.lastTime, standIn.time);
    }
    Clock known = standIn.causal[0].toClock(run.joins).with(standIn.key, standIn.time);
    for (Detour detour : first.siblings) {
      detour.known = known;
      for (int i = 0; i < detour.draws.size(); i++) {
        Draw draw = detour.draws.get(i);
        Warp warp = draw.warp();
        Detour outer = detourOf(warp, draw.lane());
        if (outer != null) {
          detour.outer.put(draw.write().key, outer);
        }
        warp.detours = warp.detours == null ? new Detour[warp.pcs.length] : warp.detours;
        warp.detours[draw.lane()] = detour;
        open.draws.give(draw, detour.losing.get(i));
      }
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
        // What it has drawn itself is listed by order, and not by who it is.
        long[] each =
            won instanceof Symbol.OneOf one
                    && (one.family == standIn || !run.keeps(Rule.OWN_DRAWS_NAME_NOBODY))
                ? one.values
                : null;
        long value = each == null ? standIn.registers[place] : each[candidate % each.length];
        require(
            (own == null || open.symbols.settled(own, code, place, step.pc).pin())
                && (won == null || each != null)
                && ((value ^ warp.read(place, lane)) & used) == 0
                && Taints.of(standIn, place, 0) == null,
            position);
      }
    }
    requireNonNull(warp.detours)[lane] = detour.outer.get(warp.key + lane);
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
