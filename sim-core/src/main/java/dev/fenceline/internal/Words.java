package dev.fenceline.internal;

import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Small pieces of English that explanations and reports share. */
public final class Words {
  private Words() {}

  /** Such as "1 launch" or "3 threads". */
  public static String count(long number, String noun) {
    String ending = number == 1 ? "" : noun.endsWith("ch") ? "es" : "s";
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, ending);
  }

  /** A constant as PTX spells it, such as {@code acq_rel}. */
  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  /** Such as "a.cu:12". */
  public static String line(Site site) {
    return site.file() + ":" + site.line();
  }

  /** Such as "a, b and c", or "a, b and 5 more" when there are more than {@code most}. */
  public static String list(List<String> items, int most) {
    List<String> shown = new ArrayList<>(items.subList(0, Math.min(most, items.size())));
    if (items.size() > most) {
      shown.add(items.size() - most + " more");
    }
    int last = shown.size() - 1;
    return last <= 0
        ? String.join("", shown)
        : String.join(", ", shown.subList(0, last)) + " and " + shown.get(last);
  }
}
