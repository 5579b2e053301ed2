package dev.fenceline.cli.internal.document;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.fenceline.cli.internal.io.Position;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.regex.Pattern;

/** Reads JSON into a tree. */
public final class JsonDocument {
  /** Where Jackson's messages turn from the user's mistake to its own settings. */
  private static final Pattern PARSER_DETAIL =
      Pattern.compile(
          "(?s)(: enable `| \\(for \\w+ starting at| \\(start marker at|, from `Stream).*");

  private JsonDocument() {}

  /** Allows the comments and trailing commas that people leave in settings files. */
  public static Node parse(String file, String text) {
    JsonFactory factory =
        JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS)
            .enable(JsonReadFeature.ALLOW_YAML_COMMENTS)
            .enable(JsonReadFeature.ALLOW_TRAILING_COMMA)
            .build();
    return parse(file, text, factory, Position::mistake);
  }

  /** Allows only standard JSON, for a file that a program wrote. */
  public static Node parseStrictly(String file, String text, Mistakes mistakes) {
    return parse(file, text, new JsonFactory(), mistakes);
  }

  private static Node parse(String file, String text, JsonFactory factory, Mistakes mistakes) {
    try (JsonParser parser = factory.createParser(text)) {
      return parse(file, parser, text.length(), mistakes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Node parse(String file, JsonParser parser, int length, Mistakes mistakes)
      throws IOException {
    TreeBuilder tree = new TreeBuilder(mistakes);
    try {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        Position position = position(file, parser.currentTokenLocation());
        switch (token) {
          case START_OBJECT, START_ARRAY -> tree.open(position, token == JsonToken.START_OBJECT);
          case END_OBJECT, END_ARRAY -> tree.close();
          case VALUE_NULL -> tree.add(new Node.Empty(position));
          default -> tree.add(new Node.Scalar(position, parser.getText(), type(token)));
        }
      }
    } catch (JsonProcessingException e) {
      boolean cut =
          e instanceof JsonEOFException
              || (!parser.getParsingContext().inRoot()
                  && parser.currentLocation().getCharOffset() >= length);
      String problem =
          cut
              ? "the file ends too soon; close the open quote or bracket"
              : PARSER_DETAIL.matcher(e.getOriginalMessage()).replaceFirst("");
      throw mistakes.at(
          position(file, Objects.requireNonNullElse(e.getLocation(), parser.currentLocation())),
          "not valid JSON: " + problem);
    }
    return tree.finish(file);
  }

  private static Node.Type type(JsonToken token) {
    return switch (token) {
      case VALUE_STRING -> Node.Type.STRING;
      case VALUE_NUMBER_INT -> Node.Type.INTEGER;
      case VALUE_TRUE, VALUE_FALSE -> Node.Type.BOOLEAN;
      default -> Node.Type.OTHER;
    };
  }

  private static Position position(String file, JsonLocation location) {
    return new Position(
        file, Math.max(1, location.getLineNr()), Math.max(1, location.getColumnNr()));
  }
}
