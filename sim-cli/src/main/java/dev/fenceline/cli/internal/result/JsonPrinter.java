package dev.fenceline.cli.internal.result;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.fenceline.cli.internal.scenario.Expectation;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Sample;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;

/** One JSON object a line for each input. Scripts rely on these keys. */
final class JsonPrinter implements Printer {
  private static final int FORMAT = 1;

  private final JsonFactory factory = new JsonFactory();
  private final PrintWriter out;
  private final PrintWriter err;

  JsonPrinter(PrintWriter out, PrintWriter err) {
    this.out = out;
    this.err = err;
  }

  @Override
  public void print(Outcome outcome) {
    if (outcome instanceof Outcome.Skipped skipped) {
      err.println(skipped.notice());
      return;
    }
    StringWriter line = new StringWriter();
    try (JsonGenerator json = factory.createGenerator(line)) {
      json.writeStartObject();
      json.writeNumberField("format", FORMAT);
      json.writeStringField("file", outcome.file());
      if (outcome instanceof Outcome.Judged judged) {
        write(json, judged);
      } else if (outcome instanceof Outcome.Refused refused) {
        json.writeStringField("name", refused.file());
        json.writeStringField("verdict", "error");
        json.writeStringField("message", refused.message());
      }
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    out.print(line + "\n");
    out.flush();
  }

  private static void write(JsonGenerator json, Outcome.Judged judged) throws IOException {
    Report report = judged.report();
    json.writeStringField("name", report.name());
    json.writeStringField("verdict", word(report.verdict()));
    json.writeStringField("coverage", word(report.coverage()));
    write(json, "caveats", report.caveats());
    write(json, "assumptions", report.assumptions());
    json.writeNumberField("executions", report.executions());
    json.writeArrayFieldStart("findings");
    for (Diagnosis finding : report.findings()) {
      write(json, finding);
    }
    json.writeEndArray();
    if (report.answer() != null) {
      write(json, report.answer(), report.coverage());
    }
    if (judged.simulation().isPresent()) {
      write(json, judged.simulation().get());
    }
    if (judged.device().isPresent()) {
      judged.device().get().write(json);
    }
    if (judged.comparison().isPresent()) {
      json.writeBooleanField(
          "expectMet", judged.comparison().get().match() == Expectation.Match.MET);
    }
  }

  private static void write(JsonGenerator json, Simulation simulation) throws IOException {
    Sample sample = simulation.sample();
    json.writeNumberField("virtualTimeNs", sample.virtualTimeNs());
    json.writeNumberField("events", sample.events());
    json.writeStringField("traceHash", HexFormat.of().toHexDigits(sample.traceHash()));
    write(json, "timeouts", sample.timeouts());
    if (simulation.repeatCommand().isPresent()) {
      json.writeStringField("repeatCommand", simulation.repeatCommand().get());
    }
  }

  private static void write(JsonGenerator json, Diagnosis finding) throws IOException {
    json.writeStartObject();
    json.writeStringField("kind", word(finding.kind()));
    json.writeStringField("message", finding.message());
    json.writeFieldName("needsWeakMemory");
    if (finding.needsWeakMemory().isPresent()) {
      json.writeBoolean(finding.needsWeakMemory().get());
    } else {
      json.writeNull();
    }
    json.writeArrayFieldStart("sites");
    for (Site site : finding.sites()) {
      json.writeStartObject();
      json.writeStringField("file", site.file());
      json.writeNumberField("line", site.line());
      json.writeEndObject();
    }
    json.writeEndArray();
    json.writeEndObject();
  }

  private static void write(JsonGenerator json, Report.Answer answer, Report.Coverage coverage)
      throws IOException {
    json.writeObjectFieldStart("condition");
    if (answer.isDecided(coverage)) {
      json.writeBooleanField("holds", answer.holds());
    } else {
      json.writeNullField("holds");
    }
    json.writeArrayFieldStart("outcomes");
    for (Report.Outcome outcome : answer.outcomes()) {
      json.writeStartObject();
      for (int i = 0; i < answer.columns().size(); i++) {
        json.writeNumberField(answer.columns().get(i), outcome.values().get(i));
      }
      json.writeEndObject();
    }
    json.writeEndArray();
    json.writeEndObject();
  }

  private static void write(JsonGenerator json, String key, List<String> items) throws IOException {
    json.writeFieldName(key);
    json.writeArray(items.toArray(String[]::new), 0, items.size());
  }

  private static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
