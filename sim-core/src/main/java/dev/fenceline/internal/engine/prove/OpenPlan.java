package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Region;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** What runs have learnt about the words whose order of accesses they leave open. */
final class OpenPlan {
  /** An atomic instruction on a region. */
  record Site(String region, int pc) {}

  /** The draws of one launch from one word. */
  record Counter(int launch, Attempt.Word word) {}

  /** By name, the regions with such words. */
  private final Set<String> regions = new HashSet<>();

  /** The draws that are neither for a single winning thread nor for a ticket lock. */
  final Set<Site> needBlocks = new HashSet<>();

  /** The states in which blocks have come back for another ticket. */
  final Map<Counter, TurnState> turns = new HashMap<>();

  /** Whether sections run both sides of a branch that only stores, and do not pin its condition. */
  boolean takesBothSides;

  private boolean allowed;

  boolean isInUse() {
    return allowed && !regions.isEmpty();
  }

  boolean covers(Region region) {
    return regions.contains(region.name());
  }

  /** Returns whether that is news. */
  boolean add(Region region) {
    return allowed && regions.add(region.name());
  }

  /** If not allowed, runs give atomics the order in which they come, and so are real executions. */
  void allow(boolean open) {
    allowed = open;
  }
}
