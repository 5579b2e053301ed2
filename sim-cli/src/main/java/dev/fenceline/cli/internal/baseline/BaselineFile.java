package dev.fenceline.cli.internal.baseline;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.document.JsonDocument;
import dev.fenceline.cli.internal.document.Node;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.JsonLayout;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.internal.BadInputException;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The text of a baseline. Its paths are from its own folder, so that it serves any checkout. */
final class BaselineFile {
  private static final String TYPE = "fenceline-baseline";
  private static final int FORMAT = 1;
  private static final Set<String> PLACE_KEYS =
      Set.of("file", "function", "text", "occurrence", "line", "calledFrom");

  private final Path file;
  private final Path folder;

  BaselineFile(Path file) {
    this.file = file;
    folder = FileNames.canonical(file.toAbsolutePath().resolveSibling("."));
  }

  String encode(List<Entry> entries) {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = new JsonFactory().createGenerator(text)) {
      json.setPrettyPrinter(JsonLayout.indented());
      json.writeStartObject();
      json.writeStringField("type", TYPE);
      json.writeNumberField("format", FORMAT);
      json.writeArrayFieldStart("findings");
      for (Entry entry : entries) {
        json.writeStartObject();
        json.writeStringField("kind", entry.word());
        json.writeStringField("reason", entry.reason());
        json.writeArrayFieldStart("sites");
        for (List<Place> chain : entry.sites()) {
          write(json, chain.get(0), chain.subList(1, chain.size()));
        }
        json.writeEndArray();
        json.writeEndObject();
      }
      json.writeEndArray();
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text + "\n";
  }

  List<Entry> decode(String text) {
    if (!text.contains(TYPE)) {
      throw new BadInputException(
          "%s: this is %s, and no baseline; `--write-baseline` writes one"
              .formatted(file, text.isBlank() ? "an empty file" : "another kind of file"));
    }
    Node document = JsonDocument.parse(file.toString(), text);
    Keys root = new Keys(document);
    if (!root.text("type").orElse("").equals(TYPE)) {
      throw document.position().mistake("this is no baseline; `--write-baseline` writes one");
    }
    Given format = root.required("format");
    if (format.count("format", Integer.MAX_VALUE) != FORMAT) {
      throw format.mistake(
          "this baseline has format %s, and this Fenceline reads format %s; use a newer one"
              .formatted(format.text(), FORMAT));
    }
    root.allow(Set.of("type", "format", "findings"));
    return root.list("findings", true).stream().map(this::entry).toList();
  }

  private void write(JsonGenerator json, Place place, List<Place> callers) throws IOException {
    json.writeStartObject();
    json.writeStringField(
        "file",
        place.file().isAbsolute() ? FileNames.from(folder, place.file()) : place.file().toString());
    json.writeStringField("function", place.function());
    json.writeStringField("text", place.text());
    if (place.occurrence() != 1) {
      json.writeNumberField("occurrence", place.occurrence());
    }
    if (place.line() > 0) {
      json.writeNumberField("line", place.line());
    }
    if (!callers.isEmpty()) {
      json.writeArrayFieldStart("calledFrom");
      for (Place caller : callers) {
        write(json, caller, List.of());
      }
      json.writeEndArray();
    }
    json.writeEndObject();
  }

  private Entry entry(Node node) {
    Keys keys = new Keys(node).allow(Set.of("kind", "reason", "sites"));
    Given kind = keys.required("kind");
    return new Entry(
        new Given(kind.text().strip(), kind.blame()).constant("kind", FindingKind.class),
        keys.list("sites", true).stream().map(this::chain).toList(),
        keys.text("reason").orElse(""));
  }

  private List<Place> chain(Node node) {
    Keys keys = new Keys(node).allow(PLACE_KEYS);
    Given name = keys.required("file");
    int line = keys.value("line").map(given -> given.count("line", Integer.MAX_VALUE)).orElse(0);
    Path path;
    try {
      path = line > 0 ? Path.of(name.text()) : FileNames.canonical(folder.resolve(name.text()));
    } catch (InvalidPathException e) {
      throw name.mistake("`file` is not a path: " + e.getReason());
    }
    long occurrence =
        keys.value("occurrence")
            .map(given -> given.number("occurrence", Integer.MIN_VALUE, Integer.MAX_VALUE))
            .orElse(1L);
    List<Place> chain = new ArrayList<>();
    chain.add(
        new Place(
            path,
            keys.required("function").text().strip(),
            keys.required("text").text().strip(),
            (int) occurrence,
            line));
    keys.list("calledFrom", false).forEach(caller -> chain.addAll(chain(caller)));
    return chain;
  }

  /** The values of one object. */
  private static final class Keys {
    private final Node.Mapping mapping;
    private final Map<String, Node> values = new HashMap<>();

    Keys(Node node) {
      if (!(node instanceof Node.Mapping object)) {
        throw node.position().mistake("a baseline has an object here, in { }");
      }
      mapping = object;
      object.entries().stream()
          .filter(entry -> !(entry.value() instanceof Node.Empty))
          .forEach(entry -> values.put(entry.key().text(), entry.value()));
    }

    /** Another key would be lost when the file is next written. */
    Keys allow(Set<String> known) {
      for (Node.Entry entry : mapping.entries()) {
        if (!known.contains(entry.key().text())) {
          throw entry
              .key()
              .position()
              .mistake(
                  "unknown key `%s`; the keys here are %s"
                      .formatted(entry.key().text(), String.join(", ", new TreeSet<>(known))));
        }
      }
      return this;
    }

    Optional<Given> value(String key) {
      return Optional.ofNullable(values.get(key))
          .map(
              node -> {
                if (node instanceof Node.Scalar scalar) {
                  return new Given(scalar.text(), scalar.position()::mistake);
                }
                throw node.position().mistake("`" + key + "` needs a single value");
              });
    }

    Optional<String> text(String key) {
      return value(key).map(Given::text);
    }

    Given required(String key) {
      return value(key).orElseThrow(() -> lacks(key));
    }

    List<Node> list(String key, boolean required) {
      Node node = values.get(key);
      if (node instanceof Node.Sequence list) {
        return list.items();
      } else if (node != null) {
        throw node.position().mistake("`" + key + "` needs a list, in [ ]");
      } else if (required) {
        throw lacks(key);
      }
      return List.of();
    }

    private BadInputException lacks(String key) {
      return mapping.position().mistake("this part of the baseline lacks `" + key + "`");
    }
  }
}
