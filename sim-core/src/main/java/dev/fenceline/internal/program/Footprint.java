package dev.fenceline.internal.program;

/**
 * The global memory that some launches access, in any of their executions.
 *
 * @param accessed with what is written
 * @param strong what has atomic, volatile or other strong accesses
 */
public record Footprint(Ranges accessed, Ranges written, Ranges strong) {
  public static final Footprint NONE = new Footprint(Ranges.NONE, Ranges.NONE, Ranges.NONE);

  public static Footprint weak(Ranges read, Ranges written) {
    return new Footprint(read.union(written), written, Ranges.NONE);
  }

  public boolean conflictsWith(Footprint other) {
    return written.overlaps(other.accessed) || accessed.overlaps(other.written);
  }

  public Footprint union(Footprint other) {
    return new Footprint(
        accessed.union(other.accessed), written.union(other.written), strong.union(other.strong));
  }

  /** The part of it that lies within another. */
  public Footprint within(Footprint bound) {
    return new Footprint(
        accessed.within(bound.accessed),
        written.within(bound.written),
        strong.within(bound.accessed));
  }
}
