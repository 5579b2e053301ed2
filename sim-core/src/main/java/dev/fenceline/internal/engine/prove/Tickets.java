package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Launch;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * Counters that hand out tickets. A {@link Drawer} ends at its draw, and a stand-in for all of them
 * goes on with each ticket. One that comes back for another must be in such a state again.
 * Whichever gets a ticket in an execution then does what its stand-in did.
 */
@SuppressWarnings("ReferenceEquality")
final class Tickets {
  /** The draws from one word that have no order among them. */
  private static final class Counter {
    final Version version;
    final Draw first;
    final Drawer.Unit unit;
    final TurnState state;
    final OpenPlan.Counter name;
    long next;
    int drawn;
    int started;

    Counter(Version version, Drawer drawer, TurnState state, OpenPlan.Counter name) {
      this.version = version;
      first = drawer.draw();
      unit = drawer.unit();
      this.state = state;
      this.name = name;
      next = version.start;
    }
  }

  private final ProofRun run;
  private final Accessor by;
  private final OpenOrders open;
  private final IdentityHashMap<SyncWord, Counter> counters = new IdentityHashMap<>();
  private final Map<Integer, Boolean> clustered = new HashMap<>();
  private boolean widened;

  Tickets(ProofRun run, Accessor by, OpenOrders open) {
    this.run = run;
    this.by = by;
    this.open = open;
  }

  /**
   * Whether some stand-ins began with more than a block may have, so that the run proves nothing.
   */
  boolean haveWidened() {
    return widened;
  }

  /** Hands out tickets for all the updates of a version, if their drawers are alike. */
  boolean begin(SyncWord word, Version version, List<Draw> draws) {
    Draw first = draws.get(0);
    LaunchRun launch = first.warp().block.launch;
    if (!requireNonNull(version.updates).areEqual()
        || version != word.last
        || word.page.storage.isShared()
        || run.qualifiers.watchesPolls()
        || clustered.computeIfAbsent(launch.index, unused -> hasClusters(launch.launch))) {
      return false;
    }
    Drawer.Unit unit = Drawer.unitOf(draws);
    TurnState state =
        TurnState.of(
            run, by, open.memory, draws.stream().map(draw -> Drawer.of(unit, draw)).toList());
    if (state == null) {
      return false;
    }
    OpenPlan.Counter name = new OpenPlan.Counter(launch.index, word.name());
    TurnState earlier = open.plan.turns.get(name);
    if (earlier != null) {
      state.forgetAs(earlier);
    }
    Counter counter = new Counter(version, Drawer.of(unit, first), state, name);
    counters.put(word, counter);
    open.standIns.replace(draws);
    handOut(word, counter, draws);
    return true;
  }

  /** Deals with further draws from a word, if tickets are being handed out there. */
  boolean goOn(SyncWord word, List<Draw> draws, boolean quiet) {
    Counter counter = counters.get(word);
    if (counter == null) {
      return false;
    }
    Version version = counter.version;
    if (version != word.last || version.count != counter.drawn + draws.size() || !quiet) {
      throw run.refuse(Attempt.Reason.CONTESTED, word.name(), counter.first.position());
    }
    for (Draw draw : draws) {
      StandIn standIn = draw.warp().block.standIn;
      TurnState state =
          standIn != null
                  && standIn.counter() == counter
                  && counter.first.isLike(draw)
                  && counter.first.operation().equals(draw.operation())
              ? TurnState.of(run, by, open.memory, List.of(Drawer.of(counter.unit, draw)))
              : null;
      if (state == null || !counter.state.hasShapeOf(state)) {
        throw run.refuse(Attempt.Reason.CONTESTED, word.name(), draw.position());
      }
      if (run.keeps(Rule.TURNS_BEGIN_ALIKE) && counter.state.widenBy(state)) {
        widened = true;
        open.plan.turns.put(counter.name, counter.state);
      }
    }
    handOut(word, counter, draws);
    return true;
  }

  /** Lets a lane be the last of some updates: it observes them all. */
  void observeAll(SyncWord word, Version version, Warp warp, int lane, Draw like) {
    by.of(warp, 1 << lane, like.step().pc);
    word.include(by.place(), like.mode().scope(), Route.DIRECT, true);
    if (!word.isUniform()) {
      return;
    }
    StrongRead read = new StrongRead(by, like.mode().scope());
    read.source = version;
    read.open = false;
    run.chains.remember(word, read);
    run.strong.observe(
        warp, lane, word.address(Route.DIRECT), version.heads(run.joins), like.mode());
  }

  /** The last ticket is held back until nobody else can draw, since it alone follows the others. */
  private void handOut(SyncWord word, Counter counter, List<Draw> draws) {
    draws.forEach(draw -> Drawer.of(counter.unit, draw).retire(run));
    counter.drawn += draws.size();
    while (counter.started < counter.drawn - 1) {
      start(word, counter, !run.keeps(Rule.ONLY_THE_LAST_OBSERVES));
      counter.version.taken &= run.keeps(Rule.ONLY_THE_LAST_OBSERVES);
    }
    if (draws.isEmpty()) {
      counters.remove(word);
      counter.version.taken = true;
      start(word, counter, true);
    } else {
      open.draws.pendingAt(word);
    }
  }

  /** Starts the holder of the next ticket. */
  private void start(SyncWord word, Counter counter, boolean observes) {
    Draw first = counter.first;
    Block block =
        open.standIns.newBlock(
            first.warp().block,
            first.write().place.gpu(),
            new StandIn(counter.unit, counter, counter.started++, counter.state.blockIndex()),
            run.streams.newBlockKey());
    Warp.Lanes drawer = counter.state.fill(block, by);
    int lane = Integer.numberOfTrailingZeros(drawer.mask());
    drawer.warp().registers[first.place() + lane] = first.result(counter.next);
    counter.next = first.operation().applyTo(counter.next);
    run.streams.startStandIn(block);
    if (observes) {
      observeAll(word, counter.version, drawer.warp(), lane, first);
    }
  }

  /** Whether its blocks can reach each other's shared memory, or their barriers. */
  private static boolean hasClusters(Launch launch) {
    return launch.blocks().get(0).threads().get(0).instructions().contains(new Exit(true))
        || launch.blocks().stream().mapToInt(Launch.Block::cluster).distinct().count()
            < launch.blocks().size();
  }
}
