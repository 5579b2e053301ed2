package dev.fenceline.cli.internal.witness;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.OutcomeTable;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Trace;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes format 1, field by field, so that no renaming in Java can change it. */
final class WitnessWriter {
  private final JsonGenerator out;
  private final Map<Site, Integer> sites = new LinkedHashMap<>();

  private final PictureWriter pictures;

  /** A page has no use for whole traces, and its script would round 64-bit numbers. */
  private final boolean forPage;

  /** Where the file goes, and so where its paths start; a page has none. */
  private final @Nullable Path folder;

  private WitnessWriter(JsonGenerator out, MemoryModel model, @Nullable Path folder) {
    this.out = out;
    this.folder = folder;
    forPage = folder == null;
    pictures = new PictureWriter(out, model, this::position);
  }

  static Collection<Site> writeForPage(JsonGenerator out, Report report) throws IOException {
    WitnessWriter writer = new WitnessWriter(out, report.model(), null);
    writer.report(report);
    return writer.sites.keySet();
  }

  static String write(Report report, Path folder) {
    StringWriter text = new StringWriter();
    JsonFactory factory = JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
    try (JsonGenerator out = factory.createGenerator(text)) {
      Separators separators =
          Separators.createDefaultInstance().withObjectFieldValueSpacing(Separators.Spacing.AFTER);
      out.setPrettyPrinter(
          new DefaultPrettyPrinter(separators).withObjectIndenter(new DefaultIndenter(" ", "\n")));
      new WitnessWriter(out, report.model(), folder).report(report);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text + "\n";
  }

  private void report(Report report) throws IOException {
    out.writeStartObject();
    out.writeNumberField("format", WitnessFile.FORMAT);
    out.writeStringField("type", WitnessFile.TYPE);
    out.writeStringField("name", report.name());
    out.writeStringField("model", Spellings.model(report.model()));
    out.writeStringField("size", report.size());
    out.writeStringField("verdict", Spellings.verdict(report.verdict()));
    out.writeStringField("coverage", Spellings.coverage(report.coverage()));
    list("caveats", report.caveats(), out::writeString);
    list("notes", report.notes(), out::writeString);
    list("assumptions", report.assumptions(), out::writeString);
    out.writeNumberField("executions", report.executions());
    out.writeNumberField("assertions", report.assertions());
    list("unreached", report.unreached(), site -> out.writeNumber(position(site)));
    objects("findings", report.findings(), this::finding);
    Report.Answer answer = report.answer();
    if (answer != null) {
      answer(answer);
    }
    objects("sites", sites.keySet(), this::site);
    out.writeEndObject();
  }

  private void finding(Diagnosis finding) throws IOException {
    out.writeStringField("kind", Spellings.kind(finding.kind()));
    out.writeStringField("message", finding.message());
    objects(
        "parties",
        finding.parties(),
        party -> {
          out.writeStringField("thread", party.thread());
          out.writeStringField("did", party.did());
          out.writeNumberField("site", position(party.site()));
        });
    objects(
        "links",
        finding.links(),
        link -> {
          out.writeStringField("problem", link.problem());
          out.writeStringField("change", link.change());
          if (link.site() != null) {
            out.writeNumberField("site", position(link.site()));
          }
        });
    if (finding.trial() != Diagnosis.Trial.NOT_TRIED) {
      out.writeStringField("fixTried", Spellings.trial(finding.trial()));
    }
    if (finding.needsWeakMemory().isPresent()) {
      out.writeBooleanField("needsWeakMemory", finding.needsWeakMemory().get());
    }
    list("clearedBy", finding.clearedBy(), out::writeString);
    trace("trace", finding.trace());
    pictures.write("picture", finding.trace().drawing());
  }

  private void answer(Report.Answer answer) throws IOException {
    out.writeObjectFieldStart("condition");
    out.writeStringField("text", answer.condition());
    out.writeBooleanField("holds", answer.holds());
    out.writeBooleanField("allowed", answer.allowed());
    list("columns", answer.columns(), out::writeString);
    objects(
        "outcomes",
        answer.outcomes(),
        outcome -> {
          values(outcome.values());
          out.writeBooleanField("satisfies", outcome.satisfies());
        });
    Trace example = answer.example();
    if (example != null) {
      trace("example", example);
      pictures.write("picture", example.drawing());
    }
    OutcomeTable table = answer.table();
    if (table != null) {
      out.writeObjectFieldStart("table");
      objects("rows", table.rows(), this::row);
      out.writeNumberField("omitted", table.omitted());
      out.writeEndObject();
    }
    out.writeEndObject();
  }

  private void values(List<Long> values) throws IOException {
    list(
        "values",
        values,
        value -> {
          if (forPage) {
            out.writeString(value.toString());
          } else {
            out.writeNumber(value.longValue());
          }
        });
  }

  private void row(OutcomeTable.Row row) throws IOException {
    values(row.values());
    out.writeBooleanField("asked", row.asked());
    out.writeStringField("sc", Spellings.status(row.sc()));
    out.writeStringField("ptx", Spellings.status(row.ptx()));
    pictures.write("picture", row.witness());
    OutcomeTable.Refutation refutation = row.refutation();
    if (refutation != null) {
      out.writeObjectFieldStart("refutation");
      out.writeStringField("axiom", refutation.axiom());
      out.writeStringField("rule", refutation.rule());
      out.writeBooleanField("onlyWay", refutation.onlyWay());
      pictures.write("picture", refutation.drawing());
      out.writeEndObject();
    }
  }

  private void trace(String key, Trace trace) throws IOException {
    if (forPage) {
      return;
    }
    objects(
        key,
        trace.lanes(),
        lane -> {
          out.writeStringField("thread", lane.thread());
          objects("steps", lane.steps(), this::step);
        });
  }

  private void step(Trace.Step step) throws IOException {
    out.writeNumberField("id", step.id());
    out.writeStringField("text", step.text());
    out.writeNumberField("site", position(step.site()));
    if (!step.sources().isEmpty()) {
      list("sources", step.sources(), source -> out.writeNumber(source.intValue()));
    }
    if (step.culprit()) {
      out.writeBooleanField("culprit", true);
    }
    if (step.matters()) {
      out.writeBooleanField("matters", true);
    }
  }

  private void site(Site site) throws IOException {
    out.writeNumberField("main", site.main());
    objects(
        "frames",
        site.frames(),
        frame -> {
          out.writeStringField("file", frame.file());
          out.writeNumberField("line", frame.line());
          out.writeStringField("function", frame.function());
          out.writeStringField("text", frame.text());
          if (folder != null && isNear(folder, frame.path())) {
            out.writeStringField("path", FileNames.from(folder, Path.of(frame.path())));
          }
        });
  }

  /** A way that leads through the root would tell all of a file's absolute path. */
  private static boolean isNear(Path folder, String path) {
    Path top = FileNames.canonical(folder);
    while (top.getNameCount() > 1) {
      top = requireNonNull(top.getParent());
    }
    return !path.isEmpty() && FileNames.canonical(Path.of(path)).startsWith(top);
  }

  private int position(Site site) {
    return sites.computeIfAbsent(site, unused -> sites.size());
  }

  private <T> void objects(String key, Collection<T> values, WitnessFields<T> fields)
      throws IOException {
    WitnessFields.objects(out, key, values, fields);
  }

  private <T> void list(String key, Collection<T> values, WitnessFields<T> item)
      throws IOException {
    WitnessFields.list(out, key, values, item);
  }
}
