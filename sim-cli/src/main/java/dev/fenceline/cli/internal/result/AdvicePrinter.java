package dev.fenceline.cli.internal.result;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.cli.internal.repair.Fix;
import dev.fenceline.cli.internal.repair.Step;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.Mutations;
import dev.fenceline.internal.report.Advice;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.text.FindingText;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Prints what {@code advise} found for each input, and gives its exit code. Scripts rely on the
 * JSON keys.
 */
public record AdvicePrinter(
    PrintWriter out, PrintWriter err, boolean json, boolean several, TextStyle style) {
  private static final int FORMAT = 1;

  /** For an input that was refused or skipped. */
  public ExitCode print(Outcome outcome) {
    (json ? Format.JSON : Format.TEXT).printer(out, err, several ? 2 : 1, style).print(outcome);
    return outcome.exitCode();
  }

  /** Shows a fix of the source, if there is one, as the advice's repair. */
  public ExitCode print(String file, Advice advice, Optional<Fix> fix, List<Diagnosis> explained) {
    if (json) {
      out.print(toJson(file, advice, fix) + "\n");
    } else if (!style.quiet() || advice.verdict() != Verdict.PASS) {
      String text =
          fix.isPresent() && advice.conclusion() instanceof Advice.Repair repair
              ? FixText.of(advice, repair.failure(), fix.get())
              : advice.text()
                  + explained.stream()
                      .limit(1)
                      .map(FindingText::causes)
                      .collect(Collectors.joining());
      out.print(style.show(several ? "== " + Printable.line(file) + "\n" + text + "\n" : text));
    }
    out.flush();
    if (advice.verdict() == Verdict.FAIL) {
      return ExitCode.FAILED;
    }
    boolean unfinished =
        advice.conclusion() instanceof Advice.Unknown
            || (advice.conclusion() instanceof Advice.Review review && !review.complete());
    return unfinished || advice.verdict() == Verdict.INCONCLUSIVE
        ? ExitCode.INCONCLUSIVE
        : ExitCode.OK;
  }

  private static String toJson(String file, Advice advice, Optional<Fix> fix) {
    StringWriter line = new StringWriter();
    try (JsonGenerator json = new JsonFactory().createGenerator(line)) {
      json.writeStartObject();
      json.writeNumberField("format", FORMAT);
      json.writeStringField("file", file);
      json.writeStringField("name", advice.name());
      json.writeStringField("verdict", Words.of(advice.verdict()));
      json.writeStringField("size", advice.size());
      array(json, "caveats", advice.caveats(), JsonGenerator::writeString);
      array(json, "assumptions", advice.assumptions(), JsonGenerator::writeString);
      conclusion(json, advice.conclusion());
      if (fix.isPresent()) {
        array(json, "fix", fix.get().steps(), AdvicePrinter::step);
        json.writeStringField(
            "patch",
            new String(
                fix.get().patch().diff(Path.of("").toAbsolutePath()), StandardCharsets.UTF_8));
      }
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return line.toString();
  }

  private static void conclusion(JsonGenerator json, Advice.Conclusion conclusion)
      throws IOException {
    List<Edit> edits = List.of();
    List<Advice.Failure> findings = List.of();
    if (conclusion instanceof Advice.Repair repair) {
      json.writeStringField("advice", "repair");
      json.writeBooleanField("smallest", repair.smallest());
      edits = repair.edits();
      findings = List.of(repair.failure());
    } else if (conclusion instanceof Advice.Unfixable unfixable) {
      json.writeStringField("advice", "unfixable");
      findings = List.of(unfixable.remaining());
    } else if (conclusion instanceof Advice.Review review) {
      json.writeStringField("advice", "review");
      array(json, "needed", review.needed(), AdvicePrinter::need);
      array(json, "unsettled", review.open(), AdvicePrinter::open);
      edits = review.edits();
    } else if (conclusion instanceof Advice.Unknown unknown) {
      json.writeStringField("advice", "unknown");
      findings = unknown.failure().stream().toList();
    }
    array(json, "edits", edits, AdvicePrinter::edit);
    array(json, "findings", findings, AdvicePrinter::failure);
  }

  private static void edit(JsonGenerator json, Edit edit) throws IOException {
    json.writeStartObject();
    place(json, edit.line().site());
    if (edit instanceof Edit.Change change) {
      json.writeStringField("action", "change");
      json.writeStringField("from", change.from().toString());
      json.writeStringField("to", change.to().toString());
    } else if (edit instanceof Edit.Drop drop) {
      json.writeStringField("action", "drop");
      json.writeStringField("from", drop.dropped().toString());
    } else if (edit instanceof Edit.Add add) {
      json.writeStringField("action", add.after() ? "add-after" : "add-before");
      json.writeStringField("to", add.added().toString());
    }
    json.writeEndObject();
  }

  private static void step(JsonGenerator json, Step step) throws IOException {
    json.writeStartObject();
    place(json, step.at().site());
    json.writeStringField("why", step.why());
    json.writeStringField("text", step.words());
    json.writeEndObject();
  }

  private static void need(JsonGenerator json, Advice.Need need) throws IOException {
    json.writeStartObject();
    use(json, need.use());
    array(json, "prevents", need.breakages(), AdvicePrinter::breakage);
    json.writeEndObject();
  }

  private static void breakage(JsonGenerator json, Advice.Breakage breakage) throws IOException {
    json.writeStartObject();
    json.writeFieldName("edit");
    edit(json, breakage.edit());
    json.writeBooleanField("alone", breakage.alone());
    json.writeFieldName("finding");
    failure(json, breakage.failure());
    json.writeEndObject();
  }

  private static void open(JsonGenerator json, Advice.Open open) throws IOException {
    json.writeStartObject();
    use(json, open.use());
    json.writeStringField("reason", open.reason());
    json.writeEndObject();
  }

  private static void use(JsonGenerator json, Mutations.Use use) throws IOException {
    place(json, use.line().site());
    json.writeStringField("instruction", use.ordering().toString());
  }

  private static void failure(JsonGenerator json, Advice.Failure failure) throws IOException {
    json.writeStartObject();
    json.writeStringField("kind", Words.of(failure.kind()));
    json.writeStringField("message", failure.message());
    array(
        json,
        "sites",
        failure.sites(),
        (same, site) -> {
          json.writeStartObject();
          place(json, site);
          json.writeEndObject();
        });
    json.writeEndObject();
  }

  private static void place(JsonGenerator json, Site site) throws IOException {
    json.writeStringField("file", site.file());
    json.writeNumberField("line", site.line());
    json.writeStringField("function", site.frames().get(site.main()).function());
    if (site.main() > 0) {
      json.writeFieldName("calls");
      json.writeStartObject();
      place(json, new Site(site.frames(), 0));
      json.writeEndObject();
    }
  }

  private interface Part<T> {
    void write(JsonGenerator json, T item) throws IOException;
  }

  private static <T> void array(JsonGenerator json, String key, List<T> items, Part<T> part)
      throws IOException {
    json.writeArrayFieldStart(key);
    for (T item : items) {
      part.write(json, item);
    }
    json.writeEndArray();
  }
}
