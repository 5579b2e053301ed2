package dev.fenceline.cli.internal.html;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.fenceline.cli.internal.io.Resources;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.result.Simulation;
import dev.fenceline.cli.internal.scenario.Expectation;
import dev.fenceline.cli.internal.witness.WitnessFile;
import dev.fenceline.internal.report.text.TextReport;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One page that holds some inputs' results as data, with the script and styles that show them. */
public final class HtmlReport {
  private static final Pattern SLOT = Pattern.compile("\\{\\{([a-z.]+)}}");

  private final List<String> entries = new ArrayList<>();
  private final StringBuilder plain = new StringBuilder();

  /**
   * Adds an input's result, and lets go of its executions.
   *
   * @param files those that the input is read from, whose lines the page may quote
   */
  public void add(Outcome outcome, List<Path> files) {
    StringWriter json = new StringWriter();
    try (JsonGenerator out =
        JsonFactory.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .build()
            .createGenerator(json)) {
      out.writeStartObject();
      out.writeStringField("file", outcome.file());
      out.writeNumberField("exit", outcome.exitCode().number());
      String text;
      if (outcome instanceof Outcome.Judged judged) {
        text = judged.textWithComparison();
        out.writeStringField("headline", TextReport.headline(judged.report()));
        out.writeStringField(
            "expectation", judged.comparison().map(Expectation.Comparison::text).orElse(""));
        out.writeStringField(
            "repeat", judged.simulation().flatMap(Simulation::repeatCommand).orElse(""));
        out.writeFieldName("report");
        Excerpts.write(out, WitnessFile.writeForPage(out, judged.report()), files);
      } else {
        text =
            outcome instanceof Outcome.Refused refused
                ? refused.message()
                : ((Outcome.Skipped) outcome).notice();
      }
      out.writeStringField("text", text);
      out.writeEndObject();
      plain.append(text).append('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    entries.add(json.toString());
  }

  public String text() {
    // One pass, so that nothing in a user's text is taken for a slot.
    return SLOT.matcher(resource("page.html"))
        .replaceAll(
            slot ->
                Matcher.quoteReplacement(
                    switch (slot.group(1)) {
                      case "data" ->
                          ("[" + String.join(",\n", entries) + "]").replace("<", "\\u003c");
                      case "text" -> plain.toString().replace("&", "&amp;").replace("<", "&lt;");
                      default -> resource(slot.group(1));
                    }));
  }

  private static String resource(String name) {
    return Resources.text(HtmlReport.class, name);
  }
}
