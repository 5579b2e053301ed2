package dev.fenceline.internal;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * All that decides one run of a program.
 *
 * @param hunts whether it adds delays that bring out bugs to the machine's own timing
 * @param only the delays that a reduction kept, or null for all that the seed gives
 * @param overtaken for a run that confirms a suspect, a block that starts first, and that all
 *     others overtake at its first strong access of global memory. No token names such a run
 */
public record Schedule(
    long seed, boolean hunts, @Nullable List<Integer> only, @Nullable Block overtaken) {
  /** By its launch's position in the program, and its own in the launch. */
  public record Block(int launch, int position) {}

  public Schedule(long seed, boolean hunts, @Nullable List<Integer> only) {
    this(seed, hunts, only, null);
  }

  public static Schedule overtaking(Block block) {
    return new Schedule(1, false, null, block);
  }

  private static final int RADIX = 36;
  private static final String REALISTIC = "realistic";
  private static final String HUNT = "hunt";
  private static final Pattern REDUCED = Pattern.compile("only(-[0-9a-z]{1,5})*");

  public static Schedule realistic(long seed) {
    return new Schedule(seed, false, null);
  }

  public static Schedule hunting(long seed) {
    return new Schedule(seed, true, null);
  }

  /** Reads what {@link #token} wrote. */
  public static Schedule parse(long seed, String token) {
    if (token.equals(REALISTIC) || token.equals(HUNT)) {
      return new Schedule(seed, token.equals(HUNT), null);
    }
    if (!REDUCED.matcher(token).matches()) {
      throw new BadInputException(
          "`"
              + token
              + "` is no schedule; use `realistic`, `hunt`, or the one that a failure printed");
    }
    return new Schedule(
        seed,
        true,
        Arrays.stream(token.split("-", -1))
            .skip(1)
            .map(id -> Integer.parseInt(id, RADIX))
            .toList());
  }

  /** One short word that, with the seed, repeats the run. */
  public String token() {
    if (only == null) {
      return hunts ? HUNT : REALISTIC;
    }
    return only.stream()
        .map(id -> "-" + Integer.toString(id, RADIX))
        .collect(Collectors.joining("", "only", ""));
  }
}
