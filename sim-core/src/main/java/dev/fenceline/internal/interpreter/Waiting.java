package dev.fenceline.internal.interpreter;

/** Which passes of a loop a search takes for wasted. It tries these in turn, as it must. */
public enum Waiting {
  /**
   * Those with no effect. Lanes that vote in one are taken to waste it together, which is checked.
   */
  ALONE,
  /** The same, but such lanes agree on it by a roll call after each pass. */
  LOCKSTEP,
  /**
   * Also those that meet at barriers, store just what the pass before did, or swap one failing
   * value for another. The search must check that nobody can tell such writes were left out.
   */
  WIDE
}
