package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/**
 * The part of a run that leaves the order of some atomics open, and shows that it does not matter.
 * A run has it only once an earlier one has found such atomics contested. It is then no execution
 * itself, as it grants less than any does, so it stops at the first doubt.
 */
final class OpenOrders {
  final OpenPlan plan;
  final Symbols symbols;
  final MemorySymbols memory;
  final Winners winners;
  final Tickets tickets;
  final StandIns standIns;
  final Draws draws;
  final Locks locks;

  private final ProofRun run;
  private final Accessor by;

  private final ConditionalStores conditionals;

  OpenOrders(ProofRun run, Accessor by, OpenPlan plan) {
    this.run = run;
    this.by = by;
    this.plan = plan;
    symbols = new Symbols(run);
    locks = new Locks(run, by, this);
    memory = new MemorySymbols(run, by, locks);

    conditionals = new ConditionalStores(run, this);
    standIns = new StandIns(run, by);
    winners = new Winners(run, by, this);
    tickets = new Tickets(run, by, this);
    draws = new Draws(run, by, this);
  }

  /** Hears that some lanes are about to run an instruction; returns false if they are not to. */
  boolean before(Warp warp, Step step, int active) {
    if (warp.detours != null && !winners.before(warp, step, active)) {
      return false;
    }
    if ((step.kind == Step.Kind.ATOMIC
            || (step.kind == Step.Kind.LOAD && step.writtenMode().order().isStrong()))
        && run.wordWaits.putsOff(warp, step, active, firstWord(warp, step, active))) {
      return false;
    }
    if (step.kind == Step.Kind.BRANCH
        && warp.symbols != null
        && locks.anyOpen()
        && takesBothSides(warp, step, active)) {
      return false;
    }
    if (step.instruction instanceof Exchange exchange
        && warp.block.standIn != null
        && warp.block.standIn.unit() == Drawer.Unit.THREAD
        && new LoneExchanges(symbols).run(warp, step, exchange.kind())) {
      return false;
    }
    if (warp.symbols == null && warp.isAgent() && warp.block.standIn != null) {
      Symbols.set(warp, warp.code.uniform, 0, warp.block.standIn.blockIndex());
    }
    for (int left = warp.symbols == null ? 0 : active; left != 0; left &= left - 1) {
      symbols.before(warp, Integer.numberOfTrailingZeros(left), step);
    }
    if (step.kind == Step.Kind.OTHER && !(step.instruction instanceof Check)) {
      other(warp, step, active);
    }
    return true;
  }

  /** Whether a try must end before an instruction, as only the interpreter can run it. */
  boolean stopsTry(Warp warp, int lane, Step step) {
    return Symbols.concern(warp, lane, step)
        || (warp.detours != null && winners.stopsTry(warp, lane, step))
        || (step.kind == Step.Kind.LOAD
            && !run.qualifiers.mode(warp, step, false).order().isStrong()
            && (memory.concern(warp) || locks.anyOpen()));
  }

  /** Whether a lane has beside it all those whom a wait of its warp, or its block, would meet. */
  boolean waitsInGroups(Warp warp, int lane, boolean ofBlock) {
    StandIn standIn = warp.block.standIn;
    Drawer.Unit needed = ofBlock ? Drawer.Unit.BLOCK : Drawer.Unit.WARP;
    return !Winners.isOnDetour(warp, lane)
        && (standIn == null || standIn.unit().compareTo(needed) >= 0);
  }

  /** Runs a lane's strong access if its order is left open; returns whether it did. */
  boolean strong(Warp warp, int lane, Step step) {
    if (step.instruction instanceof Fence fence) {
      return warp.detours != null && winners.fence(warp, lane, fence);
    }
    boolean updates = Symbols.isUpdate(warp.code, step);
    Symbol operand = updates ? Symbols.of(warp, step.inputs[1], lane) : null;

    Storage storage =
        run.addresses.find(
            warp, step.pc, warp.read(step.inputs[0], lane), step.bytes(), step.bytes());
    long offset = run.addresses.offset;
    by.of(warp, 1 << lane, step.pc);
    if (storage != null && operand != null && !operand.pin() && run.keeps(Rule.RESULTS_AGREE)) {
      updateByUnknown(warp, lane, step, run.words.at(storage, offset, step.bytes(), step.bytes()));
      return true;
    }
    SyncWord word =
        storage != null && isOpen(storage, offset) ? scalarWord(warp, step, storage, offset) : null;
    Mode mode = storage == null ? Mode.WEAK : run.qualifiers.modeAt(warp, step, storage, offset);
    if (word != null && !Winners.isOnDetour(warp, lane) && locks.runInSection(word, step, mode)) {
      return true;
    }
    for (int i = 1; step.kind == Step.Kind.STORE && i < step.inputs.length; i++) {
      symbols.require(warp, lane, step, step.inputs[i]);
    }
    if (step.kind == Step.Kind.STORE || updates) {
      return false;
    }
    symbols.settle(warp, lane, step.pc);
    boolean used = step.kind != Step.Kind.ATOMIC || Probe.isUsed(warp.code, step);
    if (used) {
      warp.block.waits().waits(warp, lane);
    }
    if (word == null) {
      return false;
    }
    if (run.wordWaits.run(word, step, 2)) {
      return true;
    }
    if (used
        && !Winners.isOnDetour(warp, lane)
        && ((!run.hasRoutes && locks.acquire(word, step, mode))
            || UpdateLoop.run(run, by, step, word))) {
      return true;
    }
    if (!(step.instruction instanceof Atomic)
        || (Probe.isPoll(warp.code, step, warp.read(step.inputs[1], lane))
            && !draws.isClaim(word, step))) {
      return false;
    }
    draws.draw(word, step, mode, used);
    return true;
  }

  /** Hears of a strong read by the accessor. */
  void took(StrongRead read) {
    standIns.took(read);
    if (by.warp.detours != null) {
      winners.took(read);
    }
  }

  /** Whether the run is no proof, and has changed the plan so that the next may be one. */
  boolean triesAnotherWay() {
    if (run.doubt == null && run.failures.isEmpty()) {
      return false;
    }
    plan.takesBothSides |= conditionals.passedOver;
    return conditionals.passedOver
        || winners.giveWay()
        || plan.needBlocks.addAll(locks.ticketSites);
  }

  /** Once the run is over and has not failed. */
  void finish() {
    if (locks.anyOpen()) {
      throw run.refuse(Attempt.Reason.CONTESTED);
    }
    run.chains.offerAll();
    standIns.finish();
    run.again |= tickets.haveWidened();
  }

  /** The word of a scalar strong access, if it is one whose order could be left open. */
  @Nullable SyncWord scalarWord(Warp warp, Step step, Storage storage, long offset) {
    int bytes = step.bytes();
    Mode mode = run.qualifiers.modeAt(warp, step, storage, offset);
    if (step.kind == Step.Kind.TEST_PHASE
        || !by.route.isDirect()
        || run.countsArrivals(storage.region)
        || bytes != step.type().bytes()
        || mode.proxy() != Proxy.GENERIC
        || !mode.order().isStrong()
        || storage.region.space() == Region.Space.CONSTANT
        || run.taints.mayBeAt(storage, offset, bytes, true)) {
      return null;
    }
    memory.dissolveGuards(storage.page(offset, bytes), offset, bytes);
    SyncWord word = run.words.at(storage, offset, bytes, bytes);
    return word.mbarrier != null || (word.startsUnwritten && !word.isWritten()) ? null : word;
  }

  private boolean takesBothSides(Warp warp, Step branch, int active) {
    boolean any = false;
    warp.moveTo(branch.pc, active);
    for (int left = active; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      any |=
          !Winners.isOnDetour(warp, lane)
              && locks.sectionOf(warp, lane) != null
              && conditionals.run(warp, lane, branch);
    }
    return any;
  }

  private @Nullable SyncWord firstWord(Warp warp, Step step, int lanes) {
    long address = warp.read(step.inputs[0], Integer.numberOfTrailingZeros(lanes));
    Storage storage = run.addresses.find(warp, step.pc, address, step.bytes(), step.bytes());
    if (storage == null || !plan.covers(storage.region)) {
      return null;
    }
    Page page = storage.page(run.addresses.offset, Page.WIDEST_GRANULE);
    return page.word(page.granuleOf(run.addresses.offset));
  }

  /** The word that tells a ticket lock's turn may lie in any region. */
  private boolean isOpen(Storage storage, long offset) {
    Page page = storage.page(offset, Page.WIDEST_GRANULE);
    SyncWord word = page.word(page.granuleOf(offset));
    return plan.covers(storage.region) || (word != null && word.lock != null);
  }

  /** Like a rounded sum, the word then has no value that a read could count on. */
  private void updateByUnknown(Warp warp, int lane, Step step, SyncWord word) {
    if (word.reads != null) {
      throw run.refuse(Attempt.Reason.CONTESTED, word.name(), by.position());
    }
    run.strong.atomic(warp, lane, step);
    word.last.rounded = true;
  }

  private void other(Warp warp, Step step, int active) {
    Instruction instruction = step.instruction;
    if (instruction instanceof Instruction.AwaitPrimary && warp.block.launch.primary == null) {
      return;
    }
    BlockWaits waits = warp.block.waits();

    if (instruction instanceof Barrier barrier && barrier.level() == Scope.CTA) {
      waits.meet(warp, active, barrier.ofWarp() ? Section.Met.WARP : Section.Met.BLOCK);
    } else if (instruction instanceof Exchange exchange) {
      boolean sums = exchange.kind() == Exchange.Kind.SUM || exchange.kind() == Exchange.Kind.LEAVE;
      waits.meet(warp, active, sums ? Section.Met.BLOCK : Section.Met.WARP);
    } else if (instruction instanceof Fork) {
      waits.hasForked = true;
    } else if (instruction instanceof Exit) {
      StandIns.end(warp, warp.block.standIn == null ? 0 : active);
    } else if (!(instruction instanceof Instruction.Depart)) {

      for (int left = active; left != 0; left &= left - 1) {
        waits.waits(warp, Integer.numberOfTrailingZeros(left));
      }
    }
    if (warp.block.standIn != null && !warp.block.standIn.canRun(instruction)) {
      throw run.refuse(
          Attempt.Reason.UNSUPPORTED, warp.at(Integer.numberOfTrailingZeros(active), step.pc));
    }
  }
}
