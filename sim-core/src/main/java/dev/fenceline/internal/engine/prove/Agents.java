package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.LazyClock;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.Taint;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Asynchronous work that runs code: each agent is a warp of one lane, with a key of its own. */
final class Agents {
  private final ProofRun run;

  /** By handle. An agent is let go when its issuer's block ends, as none can then join it. */
  private final Int2ObjectMap<Warp> byKey = new Int2ObjectOpenHashMap<>();

  private final Map<Integer, Warp> running = new LinkedHashMap<>();

  /** By key, for a thread that is between forks: agents that start together follow one time. */
  private final Int2ObjectMap<Release> nextStarts = new Int2ObjectOpenHashMap<>(0);

  Agents(ProofRun run) {
    this.run = run;
  }

  void fork(Warp warp, int lane, Step step) {
    Fork fork = (Fork) step.instruction;
    if (warp.isAgent()) {
      throw run.fail(FindingKind.MISUSE, warp.at(lane, step.pc));
    }
    FlatCode code = warp.code;
    int entry = Math.min(fork.entry(), code.steps.length - 1);
    int[] inputs = code.inputsOfAgent(entry);
    long[] handed = new long[inputs.length];
    Warp agent =
        new Warp(warp.block, code, warp.firstThread + lane, 1, run.streams.newKey(), 1, handed);
    code.users++;
    agent.handed = handed;
    agent.joiners = new ArrayList<>(0);
    agent.pcs[0] = entry;
    Arrays.setAll(handed, i -> warp.registers[inputs[i] + lane]);
    for (int i = 0; warp.taints != null && i < inputs.length; i++) {
      Taint taint = Taints.of(warp, inputs[i], lane);
      if (taint != null) {
        giveRegisters(agent);
        Taints.set(agent, inputs[i], 0, taint);
      }
    }
    Release start = nextStarts.remove(warp.key + lane);
    start = start == null ? warp.release(lane, run.joins) : start;
    if (forksAgain(code, step.pc + 1)) {
      nextStarts.put(warp.key + lane, start);
    }
    if (fork.relaxed()) {
      agent.common = Clock.ZERO;
      agent.causal[0] = LazyClock.ZERO;
      agent.forced[0] =
          LazyClock.of(start.forced()).after(start.causal(), start.key(), start.time(), run.joins);
    } else {
      agent.follow(0, start, run.joins);
      agent.inherited = agent.causal[0];
    }
    if (step.outputs.length > 0) {
      warp.registers[step.outputs[0] + lane] = agent.key;
      byKey.put(agent.key, agent);
      warp.block.agents.add(agent.key);
    }
    running.put(agent.key, agent);
    run.wake(agent, 1);
  }

  /** Thousands may be waiting to run, so an agent has a warp's registers only from then on. */
  static void giveRegisters(Warp agent) {
    long[] handed = agent.handed;
    if (handed == null) {
      return;
    }
    FlatCode code = agent.code;
    int block = agent.block.place.block();
    int gpu = agent.block.launch.launch.gpu();
    agent.registers =
        code.spare == null
            ? code.newRegisters(agent.firstThread, block, gpu)
            : code.reuse(code.spare, agent.firstThread, block, gpu);
    code.spare = null;
    agent.handed = null;
    int[] inputs = code.inputsOfAgent(agent.pcs[0]);
    for (int i = 0; i < inputs.length; i++) {
      agent.registers[inputs[i]] = handed[i];
    }
  }

  /** Whether only arithmetic and jumps ahead lie between an instruction and a fork. */
  private static boolean forksAgain(FlatCode code, int from) {
    Step step = code.steps[from];
    while (!(step.instruction instanceof Fork)) {
      if (step.kind == Step.Kind.COMPUTE || step.kind == Step.Kind.CONVERT) {
        step = code.steps[step.pc + 1];
      } else if (step.instruction instanceof Branch branch
          && branch.condition().equals(Operand.ONE)
          && branch.destination() > step.pc) {
        step = code.steps[code.destination(step)];
      } else {
        return false;
      }
    }
    return true;
  }

  /** Returns whether the lane may go on; if not, it is woken to try again. */
  boolean join(Warp warp, int lane, Step step) {
    long handle = warp.read(step.inputs[0], lane);
    Warp agent = handle == (int) handle ? byKey.get((int) handle) : null;
    if (agent == null
        || agent.block != warp.block
        || agent.firstThread != warp.firstThread + lane) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(lane, step.pc));
    }
    if (agent.ended == 0) {
      requireNonNull(agent.joiners).add(new Warp.Lanes(warp, 1 << lane));
      return false;
    }
    if (hasOnlyInherited(agent)
        && (!warp.isAgent() || (hasOnlyInherited(warp) && warp.key > agent.key))) {
      // The lane follows the agent's start already, which saves a join of two large clocks.
      Clock gained = agent.joinedAgents.with(agent.key, agent.tick());
      warp.causal[lane] = warp.causal[lane].after(gained, 0, 0, run.joins);
      if (warp.isAgent()) {
        warp.joinedAgents = warp.joinedAgents.join(gained, run.joins);
        warp.inherited = warp.causal[lane];
      }
      return true;
    }
    Release end = agent.release(0, run.joins);
    warp.follow(lane, end, run.joins);
    if (warp.isAgent() && warp.code.has(Restriction.COPIES)) {
      warp.joinedAgents =
          warp.joinedAgents.joinWith(agent.joinedAgents, end.key(), end.time(), run.joins);
    }
    return true;
  }

  @SuppressWarnings("ReferenceEquality")
  private static boolean hasOnlyInherited(Warp agent) {
    return agent.causal[0] == agent.inherited;
  }

  void ended(Warp agent) {
    running.remove(agent.key);
    requireNonNull(agent.joiners).forEach(lanes -> run.wake(lanes.warp(), lanes.mask()));
    agent.joiners = List.of();
  }

  void forget(Block block) {
    block.agents.forEach((int key) -> byKey.remove(key));
  }

  Collection<Warp> running() {
    return running.values();
  }
}
