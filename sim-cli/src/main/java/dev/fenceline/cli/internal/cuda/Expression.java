package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.internal.BadInputException;
import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Integer arithmetic as C writes it, but exact. */
final class Expression {
  static final String NAME = "[\\p{L}_][\\p{L}\\w]*+";

  private static final int MOST_TOKENS = 128;
  private static final int MOST_BITS = 256;
  private static final Pattern TOKEN = Pattern.compile(NAME + "|\\w++|<<|>>|&&|\\|\\||[<>=!]=|\\S");
  private static final Pattern NUMBER =
      Pattern.compile("(?i)(?:0x(\\p{XDigit}{1,32})|(\\d{1,40}))[ul]{0,3}");

  /** The binary operators, the loosest first. */
  private static final List<List<String>> LEVELS =
      List.of(
          List.of("||"),
          List.of("&&"),
          List.of("|"),
          List.of("^"),
          List.of("&"),
          List.of("==", "!="),
          List.of("<", "<=", ">", ">="),
          List.of("<<", ">>"),
          List.of("+", "-"),
          List.of("*", "/", "%"));

  /** A value, which may depend on an element's index. */
  interface Term {
    BigInteger at(long index);
  }

  /** A term that is the same for every element. */
  record Fixed(BigInteger value) implements Term {
    @Override
    public BigInteger at(long index) {
      return value;
    }
  }

  private final Given given;
  private final Function<Given, Term> names;
  private final Deque<String> tokens = new ArrayDeque<>();

  private Expression(Given given, Function<Given, Term> names) {
    this.given = given;
    this.names = names;
    TOKEN
        .matcher(given.text())
        .results()
        .limit(MOST_TOKENS + 1)
        .forEach(token -> tokens.add(token.group()));
  }

  static Term parse(Given given, Function<Given, Term> names) {
    Expression expression = new Expression(given, names);
    if (expression.tokens.size() > MOST_TOKENS) {
      throw given.mistake(
          "this arithmetic has more than the limit of %s parts".formatted(MOST_TOKENS));
    }
    Term value = expression.conditional();
    if (!expression.tokens.isEmpty()) {
      throw expression.malformed();
    }
    return value;
  }

  static boolean mentions(Given given, String name) {
    return TOKEN
        .matcher(given.text())
        .results()
        .anyMatch(token -> token.group().equalsIgnoreCase(name));
  }

  private Term conditional() {
    Term condition = binary(0);
    if (!"?".equals(tokens.peek())) {
      return condition;
    }
    tokens.pop();
    Term chosen = conditional();
    if (!":".equals(tokens.poll())) {
      throw malformed();
    }
    Term otherwise = conditional();
    return index -> (condition.at(index).signum() != 0 ? chosen : otherwise).at(index);
  }

  private Term binary(int level) {
    if (level == LEVELS.size()) {
      return unary();
    }
    Term value = binary(level + 1);
    while (!tokens.isEmpty() && LEVELS.get(level).contains(tokens.peek())) {
      value = combine(tokens.pop(), value, binary(level + 1));
    }
    return value;
  }

  private Term combine(String operator, Term left, Term right) {
    if (operator.equals("&&")) {
      return index -> truth(left.at(index).signum() != 0 && right.at(index).signum() != 0);
    } else if (operator.equals("||")) {
      return index -> truth(left.at(index).signum() != 0 || right.at(index).signum() != 0);
    }
    Term term =
        index -> {
          BigInteger value = apply(operator, left.at(index), right.at(index));
          if (value.bitLength() > MOST_BITS) {
            throw given.mistake("`%s` is too large".formatted(given.text()));
          }
          return value;
        };
    try {
      return left instanceof Fixed && right instanceof Fixed ? new Fixed(term.at(0)) : term;
    } catch (BadInputException onlyIfEvaluated) {
      // As the division in `gpus > 1 ? n / (gpus - 1) : 0`.
      return term;
    }
  }

  private static BigInteger truth(boolean holds) {
    return holds ? BigInteger.ONE : BigInteger.ZERO;
  }

  private Term unary() {
    String token = tokens.isEmpty() ? "" : tokens.pop();
    Matcher number = NUMBER.matcher(token);
    if (number.matches()) {
      return new Fixed(
          number.group(1) != null
              ? new BigInteger(number.group(1), 16)
              : new BigInteger(number.group(2)));
    }
    return switch (token) {
      case "+" -> unary();
      case "-" -> combine("-", new Fixed(BigInteger.ZERO), unary());
      case "~" -> combine("^", new Fixed(BigInteger.ONE.negate()), unary());
      case "!" -> combine("==", new Fixed(BigInteger.ZERO), unary());
      case "(" -> {
        Term value = conditional();
        if (!")".equals(tokens.poll())) {
          throw malformed();
        }
        yield value;
      }
      default -> {
        if (token.isEmpty()
            || !(Character.isLetter(token.codePointAt(0)) || token.charAt(0) == '_')) {
          throw malformed();
        }
        yield names.apply(new Given(token, given.blame()));
      }
    };
  }

  private BigInteger apply(String operator, BigInteger a, BigInteger b) {
    if (b.signum() == 0 && "/%".contains(operator)) {
      throw given.mistake("`%s` divides by zero".formatted(given.text()));
    } else if ((operator.equals("<<") || operator.equals(">>"))
        && (b.signum() < 0 || b.bitLength() > 7)) {
      throw given.mistake("`%s` shifts by %s".formatted(given.text(), b));
    }
    int order = a.compareTo(b);
    return switch (operator) {
      case "|" -> a.or(b);
      case "^" -> a.xor(b);
      case "&" -> a.and(b);
      case "<<" -> a.shiftLeft(b.intValue());
      case ">>" -> a.shiftRight(b.intValue());
      case "+" -> a.add(b);
      case "-" -> a.subtract(b);
      case "*" -> a.multiply(b);
      case "/" -> a.divide(b);
      case "%" -> a.remainder(b);
      case "!=" -> truth(order != 0);
      default -> truth(operator.contains(order < 0 ? "<" : order > 0 ? ">" : "="));
    };
  }

  private BadInputException malformed() {
    return given.mistake(
        "`%s` is not a whole number, or arithmetic such as `4 * (rank + 1)`"
            .formatted(given.text()));
  }
}
