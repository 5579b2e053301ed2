package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.Given;
import java.util.Optional;

/** A choice between two values of any form, as in {@code i < gpus ? data@i : 0}. */
record Conditional(Given condition, Given chosen, Given otherwise) {
  private static final int MOST = 64;

  /** Splits a value at its outermost {@code ?} and the {@code :} that goes with it. */
  static Optional<Conditional> of(Given given) {
    String text = given.text();
    if (text.indexOf('?') < 0) {
      return Optional.empty();
    } else if (text.chars().filter(c -> c == '?' || c == '(').count() > MOST) {
      throw given.mistake(
          "this value has more than the limit of %s conditionals and brackets".formatted(MOST));
    }
    int depth = 0;
    int question = -1;
    int open = 0;
    for (int at = 0; at < text.length(); at++) {
      char next = text.charAt(at);
      depth += next == '(' ? 1 : next == ')' ? -1 : 0;
      if (depth == 0 && next == '?' && open++ == 0) {
        question = at;
      } else if (depth == 0 && next == ':' && open > 0 && --open == 0) {
        return Optional.of(
            new Conditional(
                part(given, 0, question),
                part(given, question + 1, at),
                part(given, at + 1, text.length())));
      }
    }
    return isBracketed(text) ? of(part(given, 0, text.length())) : Optional.empty();
  }

  /** Without the brackets around all of it, which a pointer cannot have. */
  private static Given part(Given whole, int start, int end) {
    String text = whole.text().substring(start, end).strip();
    while (isBracketed(text)) {
      text = text.substring(1, text.length() - 1).strip();
    }
    if (text.isEmpty()) {
      throw whole.mistake(
          "`%s` lacks a part; a conditional is `CONDITION ? A : B`".formatted(whole.text()));
    }
    return new Given(text, whole.blame());
  }

  private static boolean isBracketed(String text) {
    int depth = 0;
    for (int at = 0; at < text.length() && text.startsWith("("); at++) {
      depth += text.charAt(at) == '(' ? 1 : text.charAt(at) == ')' ? -1 : 0;
      if (depth == 0) {
        return at == text.length() - 1;
      }
    }
    return false;
  }
}
