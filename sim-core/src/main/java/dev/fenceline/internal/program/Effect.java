package dev.fenceline.internal.program;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What some launches do to the regions that have an {@link Image}.
 *
 * @param read the regions whose earlier contents can matter
 * @param after by region, for those that are written
 * @param lastWrites by address, where the words that differ between executions got these values
 * @param bounds for each launch, a footprint that holds its own; none unless they are known
 */
public record Effect(
    Footprint footprint,
    BitSet read,
    Map<Integer, Image> after,
    Map<Long, Site> lastWrites,
    List<Footprint> bounds) {
  /** One that does not tell its launches apart. */
  public Effect(
      Footprint footprint, BitSet read, Map<Integer, Image> after, Map<Long, Site> lastWrites) {
    this(footprint, read, after, lastWrites, List.of());
  }

  /** This one's bytes, marked wherever another execution leaves something else. */
  public Effect markedAgainst(Effect other, List<Region> regions) {
    Map<Integer, Image> marked = new TreeMap<>(other.after);
    marked.putAll(after);
    marked.replaceAll(
        (region, unused) ->
            imageOf(region, regions)
                .markedAgainst(other.imageOf(region, regions), Taint.Origin.ORDER));
    BitSet both = (BitSet) read.clone();
    both.or(other.read);
    // What only some executions write keeps its old contents in the others.
    both.or(footprint.written().regions());
    both.or(other.footprint.written().regions());
    return new Effect(footprint.union(other.footprint), both, marked, lastWrites);
  }

  public boolean leavesSameAs(Effect other, List<Region> regions) {
    return Stream.concat(after.keySet().stream(), other.after.keySet().stream())
        .allMatch(region -> imageOf(region, regions).agreesWith(other.imageOf(region, regions)));
  }

  /** Whether it writes bytes that depend on the order of accesses. */
  public boolean varies() {
    boolean[] varies = {false};
    footprint
        .written()
        .forEach(
            (start, end) -> {
              // A free counts as a write, and leaves no image.
              Image image = after.get((int) Region.regionOf(start));
              varies[0] |=
                  image != null
                      && image.has(
                          Taint.Origin.ORDER, Region.offsetOf(start), Region.offsetOf(end));
            });
    return varies[0];
  }

  private Image imageOf(int region, List<Region> regions) {
    return after.getOrDefault(region, requireNonNull(regions.get(region).image()));
  }
}
