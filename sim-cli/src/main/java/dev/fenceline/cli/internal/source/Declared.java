package dev.fenceline.cli.internal.source;

import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The declaration of a variable, a parameter or a member.
 *
 * @param span from its first specifier to its name
 * @param type that of its elements, with no qualifiers
 */
public record Declared(Span span, String type) {
  private static final String SPECIFIER =
      "(?:const|constexpr|volatile|static|extern|register|struct|typename|__restrict__|__restrict"
          + "|__shared__|__device__|__managed__|(?:alignas|__align__)\\([^()]*+\\))";
  private static final String TYPE =
      "(?!(?:return|else|case|goto|new|do)\\b)(?:(?:unsigned|signed|long|short)\\s++(?=(?:int|long|short|char)\\b))*+"
          + "[A-Za-z_][\\w:]*+(?:<[^;(){}]*?>)?";

  /** That of the root of a place, in its own function or else elsewhere in its file. */
  public static Optional<Declared> of(Span place) {
    return named(Expressions.root(place.text()), place);
  }

  public static Optional<Declared> named(String name, Span use) {
    SourceFile file = use.file();
    String pattern =
        ("(?:^|(?<=[;{}(,]))\\s*+((?:%1$s\\s*+)*+(%2$s)[\\s*&](?:[\\s*&]|%1$s)*+"
                + "(?:\\w++[^;,(){}]*+,[\\s*&]*+)*?%3$s)\\s*+[\\[=;,)({]")
            .formatted(SPECIFIER + "(?!\\w)", TYPE, Pattern.quote(name));
    Stream<Span.Match> own =
        file.functionAt(use.start()).stream()
            .flatMap(function -> function.span().findAll(pattern).stream());
    Stream<Span.Match> global =
        Stream.of(file.all())
            .flatMap(all -> all.findAll(pattern).stream())
            .filter(found -> file.functionAt(found.span(1).start()).isEmpty());
    return name.isEmpty()
        ? Optional.empty()
        : Stream.concat(own, global)
            .findFirst()
            .map(found -> new Declared(found.span(1), found.text(2)));
  }

  public boolean isVolatile() {
    return span.has("\\bvolatile\\b");
  }

  public boolean isShared() {
    return span.has("__shared__");
  }

  /** Whether it is memory, or a reference that may be to memory. */
  boolean outlivesThread() {
    return span.has("__shared__|__device__|__managed__|&") && !span.has("\\*");
  }

  /** Its type, unless the compiler works that out. */
  public Optional<String> knownType() {
    return Optional.of(type).filter(name -> !name.equals("auto"));
  }
}
