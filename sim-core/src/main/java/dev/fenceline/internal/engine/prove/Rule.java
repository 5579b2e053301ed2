package dev.fenceline.internal.engine.prove;

/** The conditions of the proof. Tests drop one at a time, to show that each is needed and tried. */
public enum Rule {
  /** The strong writes of a word are causally one after another, but for commuting updates. */
  WRITES_FORM_A_CHAIN,
  /** That chain is causal; a forced order is not enough. */
  CHAIN_IS_CAUSAL,
  /** A read's floor is the last write that is causally before it; a forced one is not enough. */
  FLOOR_IS_CAUSAL,
  /** Each write from the floor on fails a wait until one ends it, and all from there end it. */
  EARLIER_WRITES_FAIL,
  /** A write that comes after a read, and is not forced after it, leads to the same live state. */
  LATER_WRITES_END_ALIKE,
  /** Each write that a read could take releases all that its least source does. */
  LATER_WRITES_RELEASE_NO_LESS,
  /** Only a read that a branch or an acquire waits for has a place in the forced order. */
  FORCED_NEEDS_A_DEPENDENCY,
  /** Unordered strong accesses are within each other's scopes. */
  MORALLY_STRONG,
  /** Unordered updates commute. */
  UPDATES_COMMUTE,
  /** A wait that can end on a proper part of some unordered updates gains nothing from them. */
  WAIT_NEEDS_WHOLE_PHASE,
  /** No update joins those that a read has already taken. */
  NO_UPDATE_STANDS_IN,

  /** Stores of one value may be unordered only if no read has gained order from one of them. */
  EQUAL_STORES_LEND_NOTHING,
  /** Each arrival at a barrier is causally after the phase before. */
  BARRIER_PHASES,
  /** Each use of an mbarrier is causally after a wait that saw its phase begin. */
  MBARRIER_PHASES,
  /** Bytes are expected before an arrival, so that the phase cannot end without them. */
  EXPECTED_BEFORE_ARRIVAL,
  /** What a bulk copy or a non-coherent load follows has passed a proxy fence. */
  PROXY_FENCES,
  /** Accesses by different addresses, or through the fabric, need an alias fence or a bridge. */
  ROUTES_NEED_FENCES,
  /** Fabric operations need no bridge only within one block, and through one endpoint. */
  ONE_BLOCK_AND_ONE_ENDPOINT,
  /** A fabric acquire fence passes on only what a release fence of its direction has. */
  BRIDGES_HAVE_TWO_ENDS,
  /** Synchronisation with a fabric fence at one end is no base causality. */
  LINKS_CARRY_ONLY_BRIDGES,
  /** To follow a transfer's write is not to follow the writes that it followed. */
  TRANSFERS_COVER_NOTHING,
  /** Nobody may count on a fabric operation before it is submitted. */
  FABRIC_MOVES_AT_SUBMIT,
  /** Updates that can stand in for each other are equal. */
  ARRIVALS_ARE_EQUAL,
  /** An update that can stand in for others releases all that they do. */
  STAND_INS_RELEASE_NO_LESS,
  /** Sixteen bytes can tear unless both the store and the load are indivisible. */
  BOTH_SIDES_ARE_WHOLE,
  /** A read that counts on an indivisible store takes no later write, even of the same value. */
  WHOLE_WRITES_ALONE_VOUCH,
  /** A wait for a fabric operation's reads says nothing of its writes. */
  READS_BEFORE_WRITES,
  /** Only a value that every order of some atomics gives is branched on, checked, or an address. */
  RESULTS_AGREE,
  /** No update joins those whose results have been given. */
  NO_DRAW_COMES_LATE,
  /** The last of some updates is one of those that branch on being last. */
  ONE_DRAW_WINS,
  /** A stand-in has only the values that all whom it stands for have. */
  STAND_IN_KNOWS_NO_MORE,
  /** Until they rejoin the winner, the losers have no effect. */
  LOSERS_ONLY_READ,
  /** Where they rejoin, a thread has the same live registers whether it won or lost. */
  SIDES_REJOIN_ALIKE,
  /** And it has gained no order as a loser that it would lack as the winner. */
  WINNER_KNOWS_NO_LESS,
  /** Only the holder of the last ticket follows those who drew before. */
  ONLY_THE_LAST_OBSERVES,
  /** A block that comes back for a ticket has no state that the stand-ins lack. */
  TURNS_BEGIN_ALIKE,
  /** A stand-in keeps off the shared memory that any block may still be at. */
  EARLIER_TURNS_ARE_OVER,
  /** Blocks need no SM each only if they wait for earlier tickets alone. */
  WAITS_FOR_EARLIER_TICKETS,
  /** Any other access of a lock's word is ordered with all its sections. */
  LOCK_IS_LEFT_ALONE,
  /** A lock is taken and released at a scope that holds all its users. */
  LOCK_IS_IN_SCOPE,
  /** An access is in a section only if it is before the head of the release. */
  RELEASE_COVERS_SECTION,
  /** Each section, an empty one too, releases what it has acquired. */
  EVERY_SECTION_PASSES_ON,
  /** A section waits for nothing that another block, or a lock, could hold up. */
  SECTIONS_DO_NOT_WAIT,
  /** What sections leave in a word is known only if their updates commute. */
  SECTIONS_COMMUTE,
  /** A loop that tells a held lock by one value is right only if every holder leaves that. */
  HOLDERS_LEAVE_ONE_VALUE,
  /** A lane that runs an instruction along with a lock's holder is not thereby in its section. */
  SECTIONS_HOLD_SINGLE_LANES,
  /** To observe a swap is not to follow the loads and failed swaps that came before it. */
  FAILED_SWAPS_ARE_READS,
  /** What a winner goes on to draw does not depend on who it is. */
  OWN_DRAWS_NAME_NOBODY,
  /** To wait for a winner is to wait for every launch that draws. */
  WINNERS_NEED_EVERY_LAUNCH,
  /** To wait for a count of arrivals in any order is to wait for them all. */
  COUNTS_NEED_EVERY_ARRIVAL,
  /** A sum with an unknown term stays unknown. */
  UNKNOWN_SUMS_STAY_UNKNOWN,
  /** The tries of a wait that are left out compute with nothing that turns on the order. */
  SKIPPED_TRIES_ARE_KNOWN,
  /** Nor do those of lanes that wait together. */
  GROUP_TRIES_ARE_KNOWN,
  /** Of some unordered updates, a read is sure to see only those that are causally before it. */
  SURE_UPDATES_ARE_BEFORE,
  /** And it is sure to miss only those that are after it. */
  MISSED_UPDATES_ARE_AFTER,
  /** A compare-and-swap loop gives up only on a value that its update would not change. */
  SWAPS_ARE_RETRIED,
  /** A wait that counts is tried from each count that any test tells apart. */
  TRIES_OF_EVERY_KIND,
  /** Lanes that wait together try again on any value before the one that they rely on. */
  GROUP_TRIES_FAIL,
  /** What they store in a failed try, barriers keep apart from the next. */
  GROUP_TRIES_DO_NOT_RACE,
  /** The clusters that wait for others leave room for one more. */
  RESIDENCY
}
