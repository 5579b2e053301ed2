package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.prove.RandomAtomics.Story;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;

/** The rules for atomics in any order. */
class OpenOrderPropertyTest extends ProofProperties {
  static final Set<Rule> RULES =
      Collections.unmodifiableSet(EnumSet.range(Rule.RESULTS_AGREE, Rule.SWAPS_ARE_RETRIED));

  OpenOrderPropertyTest() {
    super(400, 128, 1);
  }

  @Override
  Drawn draw(long seed) {
    return new RandomAtomics(seed);
  }

  @Override
  Set<Rule> rules() {
    return RULES;
  }

  @Override
  Drawn drawFor(Rule rule, long seed) {
    return new RandomAtomics(seed, storyFor(rule), false);
  }

  private static Story storyFor(Rule rule) {
    return switch (rule) {
      case RESULTS_AGREE,
          STAND_IN_KNOWS_NO_MORE,
          LOSERS_ONLY_READ,
          SIDES_REJOIN_ALIKE,
          OWN_DRAWS_NAME_NOBODY ->
          Story.WINNER;
      case NO_DRAW_COMES_LATE, ONE_DRAW_WINS, WINNER_KNOWS_NO_LESS -> Story.STRAGGLERS;
      case ONLY_THE_LAST_OBSERVES, EARLIER_TURNS_ARE_OVER -> Story.LAST_BLOCK;
      case WINNERS_NEED_EVERY_LAUNCH, SKIPPED_TRIES_ARE_KNOWN -> Story.ONLOOKER;
      case COUNTS_NEED_EVERY_ARRIVAL, UNKNOWN_SUMS_STAY_UNKNOWN -> Story.COUNTED_ARRIVALS;
      case SURE_UPDATES_ARE_BEFORE, MISSED_UPDATES_ARE_AFTER -> Story.UNEQUAL_UPDATES;
      case TURNS_BEGIN_ALIKE -> Story.WORK_COUNTER;
      case WAITS_FOR_EARLIER_TICKETS, GROUP_TRIES_ARE_KNOWN -> Story.TICKETS;
      case SECTIONS_DO_NOT_WAIT -> Story.LOCK_AND_SIGNAL;
      case SECTIONS_HOLD_SINGLE_LANES -> Story.LANE_BESIDE_LOCK;
      case SWAPS_ARE_RETRIED, FAILED_SWAPS_ARE_READS -> Story.SWAP_LOOP;
      default -> Story.LOCKS;
    };
  }
}
