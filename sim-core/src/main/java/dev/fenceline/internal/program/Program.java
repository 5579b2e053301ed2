package dev.fenceline.internal.program;

import dev.fenceline.internal.BadInputException;
import java.util.List;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Everything that runs, and the memory that it runs on.
 *
 * @param regions memory; an address names a region by its position here ({@link Region#address})
 * @param launches each after those that it follows; see {@link LaunchOrder}
 * @param question what a litmus test asks of the final state
 * @param gaps why the front end cannot vouch for it; with any, a check that finds no failure is
 *     inconclusive
 */
public record Program(
    String name,
    Machine machine,
    List<Region> regions,
    List<Launch> launches,
    @Nullable Question question,
    List<String> gaps,
    Grounds grounds) {
  /** In all launches together. It also bounds the number of GPUs, of repeats and of launches. */
  public static final int MAX_BLOCKS = 1 << 20;

  public static final long MAX_BYTES = 4L << 30;

  public Program {
    regions = List.copyOf(regions);
    launches = List.copyOf(launches);
    gaps = List.copyOf(gaps);
    long bytes = regions.stream().filter(r -> !r.isAlias()).mapToLong(Region::bytes).sum();
    if (bytes > MAX_BYTES) {
      throw new BadInputException(
          name
              + " declares "
              + bytes
              + " bytes of memory; the limit is 4 GiB. Use smaller buffers.");
    }
  }

  public Program(
      String name,
      Machine machine,
      List<Region> regions,
      List<Launch> launches,
      @Nullable Question question) {
    this(name, machine, regions, launches, question, List.of(), Grounds.usual());
  }

  /**
   * The positions of launches whose blocks may have to wait for an SM, in groups that compete for
   * the same ones.
   */
  public List<List<Integer>> crowdedLaunches() {
    return launchesWiderThan(this::slots);
  }

  /** How many blocks of its GPU can be resident together while the launch at a position runs. */
  public int slots(int launch) {
    return machine.slots(launches.get(launch));
  }

  /** The same groups, given the room that the launch at each position has. */
  public List<List<Integer>> launchesWiderThan(IntUnaryOperator room) {
    LaunchOrder order = new LaunchOrder(launches);
    return order.competing().stream()
        .filter(
            group ->
                order.mostAtOnce(group, at -> launches.get(at).blocks().size())
                    > room.applyAsInt(group.get(0)))
        .toList();
  }

  /** Whether it is a batch of a whole program, whose memory outlasts it. */
  public boolean hasImages() {
    return regions.stream().anyMatch(region -> region.image() != null);
  }

  public Program withName(String replaced) {
    return new Program(replaced, machine, regions, launches, question, gaps, grounds);
  }

  public Program on(Machine other) {
    return new Program(name, other, regions, launches, question, gaps, grounds.edited());
  }

  public Program withLaunches(List<Launch> replaced) {
    return new Program(name, machine, regions, replaced, question, gaps, grounds.edited());
  }

  /** The same program with other launches, which are made in the same way when it is read again. */
  Program edited(UnaryOperator<List<Launch>> edit) {
    return new Program(
        name,
        machine,
        regions,
        edit.apply(launches),
        question,
        gaps,
        grounds.reading(again -> again.edited(edit)));
  }

  /** The same program with just these program-wide readings and assumptions on. */
  public Program under(Set<Assumption> on) {
    return grounds.change(this, on);
  }

  Program with(Grounds other) {
    return new Program(name, machine, regions, launches, question, gaps, other);
  }
}
