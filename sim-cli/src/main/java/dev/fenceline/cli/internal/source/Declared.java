package dev.fenceline.cli.internal.source;

import java.util.List;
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

  /** That of the root of a place; for a member, only if all of that name have one type. */
  public static Optional<Declared> of(Span place) {
    String name = Expressions.root(place.text());
    if (!place.has("(\\.|->)" + Pattern.quote(name) + "\\b")) {
      return named(name, place);
    }
    List<Declared> members = outsideFunctions(name, place.file());
    return members.stream()
        .findFirst()
        .filter(first -> members.stream().allMatch(other -> other.type.equals(first.type)));
  }

  /** The last before a use in its function, or else one outside the functions of its file. */
  public static Optional<Declared> named(String name, Span use) {
    return use.file().functionAt(use.start()).stream()
        .flatMap(function -> in(function.span(), name))
        .filter(found -> found.span.start() <= use.start() && !found.isProduct(use))
        .reduce((earlier, later) -> later)
        .or(() -> outsideFunctions(name, use.file()).stream().findFirst());
  }

  private static List<Declared> outsideFunctions(String name, SourceFile file) {
    return in(file.all(), name)
        .filter(found -> file.functionAt(found.span.start()).isEmpty())
        .toList();
  }

  private static Stream<Declared> in(Span span, String name) {
    String pattern =
        ("(?:^|(?<=[;{}(,]))\\s*+((?:%1$s\\s*+)*+(%2$s)[\\s*&](?:[\\s*&]|%1$s)*+"
                + "(?:\\w++[^;,(){}]*+,[\\s*&]*+)*?%3$s)(?=\\s*+[\\[=;,)({])")
            .formatted(SPECIFIER + "(?!\\w)", TYPE, Pattern.quote(name));
    return name.isEmpty() || !span.mentions(name)
        ? Stream.empty()
        : span.findAll(pattern).stream().map(found -> new Declared(found.span(1), found.text(2)));
  }

  /** Such as {@code f(n * x)}, where {@code n} is a variable and no type. */
  private boolean isProduct(Span use) {
    return span.has("^\\w+\\s*[*&]")
        && use.file().functionAt(use.start()).stream()
            .anyMatch(function -> in(function.span(), type).findAny().isPresent());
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
