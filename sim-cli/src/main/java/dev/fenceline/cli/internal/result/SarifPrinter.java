package dev.fenceline.cli.internal.result;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.fenceline.cli.internal.baseline.Places;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.JsonLayout;
import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.cli.internal.io.Resources;
import dev.fenceline.internal.program.Site;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** One SARIF 2.1.0 log, with one run. */
final class SarifPrinter implements Printer {
  private static final String SCHEMA =
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

  private record Rule(String id, String description) {}

  private static final List<Rule> RULES =
      List.of(
          new Rule("race", "Two accesses conflict, and nothing orders them."),
          new Rule("assertion", "An assertion can fail, or a final value can be wrong."),
          new Rule("hang", "A thread can wait for ever."),
          new Rule("misuse", "An instruction breaks a rule of PTX or CUDA."),
          new Rule("expect", "The result is not the one that is expected."),
          new Rule("inconclusive", "The input was neither proved nor refuted."));

  /** A remark, with the labels of the jobs that made it. */
  private record Result(Remark remark, String file, String fingerprint, List<String> jobs) {}

  private final PrintWriter out;
  private final PrintWriter err;
  private final SourcePositions positions = new SourcePositions();
  private final Places places = new Places();
  private final Map<List<Object>, Result> results = new LinkedHashMap<>();
  private final List<Outcome.Refused> refused = new ArrayList<>();

  SarifPrinter(PrintWriter out, PrintWriter err) {
    this.out = out;
    this.err = err;
  }

  @Override
  public void print(Outcome outcome) {
    add(outcome, outcome.file());
  }

  @Override
  public void print(JobResult result) {
    add(result.outcome(), result.job().label());
  }

  private void add(Outcome outcome, String label) {
    if (outcome instanceof Outcome.Judged judged) {
      for (Remark remark : Remark.of(judged)) {
        String key =
            remark.rule()
                + "\0"
                + (remark.sites().isEmpty() ? label : places.keyOf(remark.sites()));
        String fingerprint =
            UUID.nameUUIDFromBytes(key.getBytes(StandardCharsets.UTF_8)).toString();
        // The sizes of a sweep would each raise the same alert.
        results
            .computeIfAbsent(
                List.of(key, outcome.file(), remark.severity()),
                unused -> new Result(remark, outcome.file(), fingerprint, new ArrayList<>()))
            .jobs()
            .add(label);
      }
    } else if (outcome instanceof Outcome.Refused bad) {
      refused.add(bad);
      err.println(Printable.about(bad.file(), bad.message()));
    } else if (outcome instanceof Outcome.Skipped skipped) {
      err.println(Printable.line(skipped.notice()));
    }
  }

  @Override
  public void finish() {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = new JsonFactory().createGenerator(text)) {
      json.setPrettyPrinter(JsonLayout.indented());
      json.writeStartObject();
      json.writeStringField("$schema", SCHEMA);
      json.writeStringField("version", "2.1.0");
      json.writeArrayFieldStart("runs");
      json.writeStartObject();
      tool(json);
      invocation(json);
      json.writeStringField("columnKind", "utf16CodeUnits");
      json.writeArrayFieldStart("results");
      for (Result result : results.values()) {
        write(json, result);
      }
      json.writeEndArray();
      json.writeEndObject();
      json.writeEndArray();
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    out.print(text + "\n");
  }

  private void tool(JsonGenerator json) throws IOException {
    json.writeObjectFieldStart("tool");
    json.writeObjectFieldStart("driver");
    json.writeStringField("name", "Fenceline");
    json.writeStringField("version", Resources.version());
    json.writeArrayFieldStart("rules");
    for (Rule rule : RULES) {
      json.writeStartObject();
      json.writeStringField("id", rule.id());
      message(json, "shortDescription", rule.description());
      json.writeEndObject();
    }
    json.writeEndArray();
    json.writeEndObject();
    json.writeEndObject();
  }

  private void invocation(JsonGenerator json) throws IOException {
    json.writeArrayFieldStart("invocations");
    json.writeStartObject();
    json.writeBooleanField("executionSuccessful", refused.isEmpty());
    json.writeArrayFieldStart("toolExecutionNotifications");
    for (Outcome.Refused bad : refused) {
      json.writeStartObject();
      json.writeStringField("level", "error");
      message(json, "message", Printable.about(bad.file(), bad.message()));
      json.writeEndObject();
    }
    json.writeEndArray();
    json.writeEndObject();
    json.writeEndArray();
  }

  private void write(JsonGenerator json, Result result) throws IOException {
    Remark remark = result.remark();
    json.writeStartObject();
    json.writeStringField("ruleId", remark.rule());
    json.writeStringField("level", Remark.word(remark.severity()));
    StringBuilder text = new StringBuilder(Printable.line(remark.message()));
    remark.notes().stream()
        .skip(remark.sites().size())
        .forEach(note -> text.append('\n').append(Printable.line(note.text())));
    message(json, "message", text.toString());
    json.writeArrayFieldStart("locations");
    json.writeStartObject();
    if (remark.sites().isEmpty()) {
      physical(json, new Position(fromHere(result.file()), 1, 1));
    } else {
      location(json, remark.sites().get(0));
    }
    json.writeEndObject();
    json.writeEndArray();
    json.writeArrayFieldStart("relatedLocations");
    int id = 0;
    for (Remark.Note note : remark.notes()) {
      if (note.site().isPresent()) {
        json.writeStartObject();
        json.writeNumberField("id", ++id);
        location(json, note.site().get());
        message(json, "message", Printable.line(note.text()));
        json.writeEndObject();
      }
    }
    json.writeEndArray();
    json.writeObjectFieldStart("partialFingerprints");
    json.writeStringField("fencelineFinding/v1", result.fingerprint());
    json.writeEndObject();
    if (remark.excuse().isPresent()) {
      json.writeArrayFieldStart("suppressions");
      json.writeStartObject();
      json.writeStringField("kind", "external");
      json.writeStringField("justification", remark.excuse().get());
      json.writeEndObject();
      json.writeEndArray();
    }
    json.writeObjectFieldStart("properties");
    json.writeFieldName("inputs");
    json.writeArray(result.jobs().toArray(String[]::new), 0, result.jobs().size());
    json.writeEndObject();
    json.writeEndObject();
  }

  private void location(JsonGenerator json, Site site) throws IOException {
    physical(json, positions.of(site));
    if (!site.own().function().isEmpty()) {
      json.writeArrayFieldStart("logicalLocations");
      json.writeStartObject();
      json.writeStringField("name", site.own().function());
      json.writeStringField("kind", "function");
      json.writeEndObject();
      json.writeEndArray();
    }
  }

  private static void physical(JsonGenerator json, Position at) throws IOException {
    json.writeObjectFieldStart("physicalLocation");
    json.writeObjectFieldStart("artifactLocation");
    json.writeStringField(
        "uri",
        URLEncoder.encode(at.file(), StandardCharsets.UTF_8)
            .replace("+", "%20")
            .replace("%2F", "/"));
    json.writeEndObject();
    json.writeObjectFieldStart("region");
    json.writeNumberField("startLine", at.line());
    json.writeNumberField("startColumn", at.column());
    json.writeEndObject();
    json.writeEndObject();
  }

  /** In SARIF's plain text, braces hold a placeholder and {@code [text](target)} is a link. */
  private static void message(JsonGenerator json, String key, String text) throws IOException {
    json.writeObjectFieldStart(key);
    String plain = text.replace("{", "{{").replace("}", "}}");
    json.writeStringField(
        "text", plain.contains("](") ? plain.replaceAll("[\\\\\\[\\]]", "\\\\$0") : plain);
    json.writeEndObject();
  }

  private static String fromHere(String file) {
    try {
      return FileNames.fromHere(Path.of(file));
    } catch (InvalidPathException noPath) {
      return file;
    }
  }
}
