package dev.fenceline.cli.internal.document;

import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.internal.BadInputException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.MappingStartEvent;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;

/** Reads YAML from the parser's events, so that no value is converted and no tag builds objects. */
public final class YamlDocument {
  private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");

  /** The parser copies a token once for each refill, which a small buffer makes quadratic. */
  private static final int MAX_BUFFER = 4 << 20;

  /** Text pasted from a web page has no-break spaces where YAML needs plain ones. */
  private static final Pattern SEPARATION = Pattern.compile("(?:^-?|[:,])[ \\xA0]+-?[ \\xA0]*");

  private final String file;
  private final TreeBuilder tree = new TreeBuilder(Position::mistake);
  private final Map<String, Node> anchored = new HashMap<>();
  private final Deque<NodeEvent> starts = new ArrayDeque<>();
  private long expandedBytes;

  private YamlDocument(String file) {
    this.file = file;
  }

  public static Node parse(String file, String text) {
    requirePrintable(file, text);
    String trimmed =
        text.lines().map(YamlDocument::withPlainSpacing).collect(Collectors.joining("\n"));
    LoadSettings settings =
        LoadSettings.builder()
            .setCodePointLimit(TextFiles.MAX_BYTES)
            .setBufferSize(Math.min(trimmed.length() + 2, MAX_BUFFER))
            .build();
    YamlDocument document = new YamlDocument(file);
    try {
      new ParserImpl(settings, new StreamReader(settings, trimmed))
          .forEachRemaining(document::accept);
    } catch (MarkedYamlEngineException e) {
      throw document.syntaxError(e);
    } catch (YamlEngineException | IllegalArgumentException e) {
      throw e instanceof BadInputException ours
          ? ours
          : new Position(file, 1, 1).mistake("not valid YAML: " + e.getMessage());
    }
    return document.tree.finish(file);
  }

  private static String withPlainSpacing(String line) {
    // The parser takes a tab at the end of a line for indentation.
    return SEPARATION
        .matcher(line)
        .replaceAll(gap -> gap.group().replace('\u00A0', ' '))
        .stripTrailing();
  }

  private static void requirePrintable(String file, String text) {
    for (int i = 0; i < text.length(); i = text.offsetByCodePoints(i, 1)) {
      int character = text.codePointAt(i);
      if (!StreamReader.isPrintable(character)) {
        throw Position.of(file, text, i)
            .mistake("YAML does not allow the character U+%04X; remove it".formatted(character));
      }
    }
  }

  private void accept(Event event) {
    Position position = position(event.getStartMark());
    if (event instanceof ScalarEvent scalar) {
      requireNoTag(position, scalar.getTag());
      boolean empty = scalar.isPlain() && NULLS.contains(scalar.getValue());
      Node node = empty ? new Node.Empty(position) : new Node.Scalar(position, scalar.getValue());
      anchor(scalar, tree.add(node));
    } else if (event instanceof CollectionStartEvent start) {
      requireNoTag(position, start.getTag());
      tree.open(position, start instanceof MappingStartEvent);
      starts.push(start);
    } else if (event instanceof CollectionEndEvent) {
      anchor(starts.pop(), tree.close());
    } else if (event instanceof AliasEvent alias) {
      String name = alias.getAlias().getValue();
      Node node = anchored.get(name);
      if (node == null) {
        throw position.mistake(
            "`*%s` names no value that ends before it; quote it if it is text".formatted(name));
      }
      charge(position, node, 1);
      tree.add(node);
    }
  }

  private void anchor(NodeEvent event, Node node) {
    event.getAnchor().ifPresent(anchor -> anchored.put(anchor.getValue(), node));
  }

  /** Holds an alias to the limits that its value would meet if it were written out. */
  private void charge(Position alias, Node node, int level) {
    expandedBytes += 2 + (node instanceof Node.Scalar scalar ? scalar.text().length() : 0);
    if (expandedBytes > TextFiles.MAX_BYTES) {
      throw alias.mistake("aliases expand the file beyond the limit of 64 MiB; use fewer");
    }
    if (node instanceof Node.Sequence sequence) {
      tree.requireRoom(alias, level);
      sequence.items().forEach(item -> charge(alias, item, level + 1));
    } else if (node instanceof Node.Mapping mapping) {
      tree.requireRoom(alias, level);
      for (Node.Entry entry : mapping.entries()) {
        charge(alias, entry.key(), level + 1);
        charge(alias, entry.value(), level + 1);
      }
    }
  }

  private static void requireNoTag(Position position, Optional<String> tag) {
    if (tag.isPresent() && !tag.get().matches("tag:yaml.org,2002:(str|int|float|bool|seq|map)")) {
      throw position.mistake(
          "the tag `%s` is not supported; remove it, or quote it if it is text"
              .formatted(tag.get()));
    }
  }

  private BadInputException syntaxError(MarkedYamlEngineException error) {
    String problem = error.getProblem();
    Position position = position(error.getProblemMark());
    Position start = position(error.getContextMark().or(error::getProblemMark));
    if (problem.contains("(TAB)")) {
      problem = "a tab is used to indent; use spaces";
    } else if (problem.contains("mapping values are not allowed")) {
      problem = "unexpected `:`; check the indentation here and above, or quote the text";
    } else if (problem.contains("could not find expected ':'")) {
      position = start;
      problem = "expected `key: value`, with a space after the colon";
    } else if (problem.contains("expected <block end>")) {
      problem = "this does not line up with line " + start.line() + "; check the indentation";
    } else if (!start.equals(position)) {
      problem += ", " + error.getContext() + " that starts on line " + start.line();
    }
    return position.mistake("not valid YAML: " + problem.replace("\n", "\\n"));
  }

  private Position position(Optional<Mark> mark) {
    return mark.map(at -> new Position(file, at.getLine() + 1, at.getColumn() + 1))
        .orElseGet(() -> new Position(file, 1, 1));
  }
}
