package dev.fenceline.cli.internal.witness;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonEOFException;
import dev.fenceline.internal.BadInputException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A value in a witness file, which knows where it stands and so can say what is wrong with it. */
final class Json {
  private static final int DEEPEST = 64;
  private static final String REMEDY = " Make it again with `fenceline check --witness FILE`.";

  private final String file;
  private final int line;
  private final int column;
  private final JsonToken token;
  private String text = "";
  private List<Json> items = List.of();
  private Map<String, Json> members = Map.of();
  private boolean read;

  private Json(String file, JsonParser parser, int depth) throws IOException {
    this.file = file;
    line = parser.currentTokenLocation().getLineNr();
    column = parser.currentTokenLocation().getColumnNr();
    token = parser.currentToken();
    if (depth > DEEPEST) {
      throw damaged("it nests more than " + DEEPEST + " deep");
    }
    if (token == JsonToken.START_ARRAY) {
      items = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        items.add(new Json(file, parser, depth + 1));
      }
    } else if (token == JsonToken.START_OBJECT) {
      members = new LinkedHashMap<>();
      for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
        parser.nextToken();
        Json value = new Json(file, parser, depth + 1);
        if (members.put(key, value) != null) {
          throw value.damaged("the key " + quoted(key) + " is repeated");
        }
      }
    } else {
      text = parser.getText();
    }
  }

  static Json parse(String file, String text) {
    try (JsonParser parser = new JsonFactory().createParser(text)) {
      try {
        if (parser.nextToken() == null) {
          throw new BadInputException(file, 1, 1, "the witness is empty." + REMEDY);
        }
        Json root = new Json(file, parser, 1);
        if (parser.nextToken() != null) {
          throw at(
              file,
              parser.currentTokenLocation(),
              "the witness is damaged: there is text after its end.");
        }
        return root;
      } catch (JsonProcessingException e) {
        JsonLocation where = e.getLocation() == null ? parser.currentLocation() : e.getLocation();
        boolean cut =
            e instanceof JsonEOFException
                || (!parser.getParsingContext().inRoot()
                    && parser.currentLocation().getCharOffset() >= text.length());
        throw at(
            file,
            where,
            cut
                ? "the witness ends too early."
                : "this is not valid JSON, so it is no witness or a damaged one.");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static BadInputException at(String file, JsonLocation where, String message) {
    return new BadInputException(
        file, Math.max(1, where.getLineNr()), Math.max(1, where.getColumnNr()), message + REMEDY);
  }

  private static String quoted(String key) {
    return "`" + key.substring(0, Math.min(key.length(), 40)).replaceAll("\\p{C}", "?") + "`";
  }

  BadInputException error(String message) {
    return new BadInputException(file, line, column, message);
  }

  BadInputException damaged(String how) {
    return error("the witness is damaged: " + how + "." + REMEDY);
  }

  boolean has(String key) {
    return members.containsKey(key);
  }

  Json get(String key) {
    expect(token == JsonToken.START_OBJECT, "an object");
    Json value = members.get(key);
    if (value == null) {
      throw damaged("the key `" + key + "` is missing");
    }
    value.read = true;
    return value;
  }

  /** The value of a key that may be left out. */
  Optional<Json> find(String key) {
    return has(key) ? Optional.of(get(key)) : Optional.empty();
  }

  boolean is(String word) {
    return token == JsonToken.VALUE_STRING && text.equals(word);
  }

  String string() {
    expect(token == JsonToken.VALUE_STRING, "a string");
    return text;
  }

  boolean truth() {
    expect(token.isBoolean(), "true or false");
    return token == JsonToken.VALUE_TRUE;
  }

  long number(long least, long most) {
    expect(token == JsonToken.VALUE_NUMBER_INT, "a whole number");
    BigInteger value = new BigInteger(text);
    expect(
        value.bitLength() < Long.SIZE && value.longValue() >= least && value.longValue() <= most,
        "a number from " + least + " to " + most);
    return value.longValue();
  }

  /** A number that is not negative and fits an {@code int}. */
  int natural() {
    return (int) number(0, Integer.MAX_VALUE);
  }

  <T> List<T> list(Function<Json, T> item) {
    expect(token == JsonToken.START_ARRAY, "a list");
    return items.stream().map(item).toList();
  }

  <T> T oneOf(T[] constants, Function<T, String> spelling) {
    return Arrays.stream(constants)
        .filter(constant -> is(spelling.apply(constant)))
        .findFirst()
        .orElseThrow(
            () ->
                damaged(
                    "expected one of "
                        + Arrays.stream(constants)
                            .map(spelling)
                            .collect(Collectors.joining(", "))));
  }

  /** Refuses any key that was not asked for: it is a misspelling, and would be lost. */
  void refuseUnreadKeys() {
    items.forEach(Json::refuseUnreadKeys);
    members.forEach(
        (key, value) -> {
          if (!value.read) {
            throw value.damaged("the key " + quoted(key) + " is unknown");
          }
          value.refuseUnreadKeys();
        });
  }

  void expect(boolean holds, String what) {
    if (!holds) {
      throw damaged("expected " + what);
    }
  }
}
