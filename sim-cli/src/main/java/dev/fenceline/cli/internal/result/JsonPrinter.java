package dev.fenceline.cli.internal.result;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.cli.internal.scenario.Expectation;
import dev.fenceline.cli.internal.scenario.Setting;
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
import java.util.Optional;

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
    print(outcome, List.of(), Optional.empty());
  }

  @Override
  public void print(JobResult result) {
    print(result.outcome(), result.job().swept(), result.job().runs());
  }

  private void print(Outcome outcome, List<Setting> swept, Optional<Job.Runs> runs) {
    if (outcome instanceof Outcome.Skipped skipped) {
      err.println(Printable.line(skipped.notice()));
      return;
    }
    StringWriter line = new StringWriter();
    try (JsonGenerator json = factory.createGenerator(line)) {
      json.writeStartObject();
      json.writeNumberField("format", FORMAT);
      json.writeStringField("file", outcome.file());
      if (!swept.isEmpty()) {
        json.writeObjectFieldStart("set");
        for (Setting setting : swept) {
          json.writeStringField(setting.key().text(), setting.value().text());
        }
        json.writeEndObject();
      }
      if (runs.isPresent()) {
        json.writeNumberField("firstRun", runs.get().skipped() + 1);
      }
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
      write(json, finding, report);
    }
    json.writeEndArray();
    if (!report.accepted().isEmpty()) {
      json.writeArrayFieldStart("accepted");
      for (Report.Accepted accepted : report.accepted()) {
        json.writeStartObject();
        json.writeStringField("kind", word(accepted.kind()));
        json.writeStringField("reason", accepted.reason());
        write(json, accepted.sites());
        json.writeEndObject();
      }
      json.writeEndArray();
    }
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
    if (simulation.sample().isPresent()) {
      Sample sample = simulation.sample().get();
      json.writeNumberField("virtualTimeNs", sample.virtualTimeNs());
      json.writeNumberField("events", sample.events());
      json.writeStringField("traceHash", HexFormat.of().toHexDigits(sample.traceHash()));
      write(json, "timeouts", sample.timeouts());
    }
    if (simulation.repeatCommand().isPresent()) {
      json.writeStringField("repeatCommand", simulation.repeatCommand().get());
    }
  }

  private static void write(JsonGenerator json, Diagnosis finding, Report report)
      throws IOException {
    json.writeStartObject();
    json.writeStringField("kind", word(finding.kind()));
    json.writeStringField("message", finding.message());
    json.writeStringField("severity", word(Remark.Severity.of(finding, report)));
    json.writeStringField("why", Remark.why(finding));
    json.writeStringField("fix", Remark.fix(finding));
    json.writeStringField("fixTried", word(finding.trial()).replace('_', '-'));
    json.writeFieldName("needsWeakMemory");
    if (finding.needsWeakMemory().isPresent()) {
      json.writeBoolean(finding.needsWeakMemory().get());
    } else {
      json.writeNull();
    }
    write(json, finding.sites());
    json.writeEndObject();
  }

  private static void write(JsonGenerator json, List<Site> sites) throws IOException {
    json.writeArrayFieldStart("sites");
    for (Site site : sites) {
      json.writeStartObject();
      json.writeStringField("file", site.file());
      json.writeNumberField("line", site.line());
      json.writeStringField("path", SourcePositions.path(site));
      json.writeStringField("function", site.own().function());
      json.writeEndObject();
    }
    json.writeEndArray();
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
