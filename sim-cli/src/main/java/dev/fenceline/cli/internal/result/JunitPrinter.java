package dev.fenceline.cli.internal.result;

import dev.fenceline.cli.internal.scenario.Expectation;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/**
 * One JUnit test suite with a case for each input. An inconclusive input is an error, since CI
 * servers show a skipped case as green.
 */
final class JunitPrinter implements Printer {
  /** Characters that XML 1.0 cannot hold, even escaped. */
  private static final Pattern NOT_XML =
      Pattern.compile("[^\\t\\n\\r\\x20-\\x{D7FF}\\x{E000}-\\x{FFFD}\\x{10000}-\\x{10FFFF}]");

  /** A test case, whose one child is the given element. */
  private record Case(
      String file, String element, String type, String message, String text, Duration took) {}

  private final PrintWriter out;
  private final List<Case> cases = new ArrayList<>();

  JunitPrinter(PrintWriter out) {
    this.out = out;
  }

  @Override
  public void print(Outcome outcome) {
    add(outcome, Duration.ZERO);
  }

  @Override
  public void print(JobResult result) {
    add(result.labelled(), result.took());
  }

  private void add(Outcome outcome, Duration took) {
    String file = outcome.file();
    String type = outcome.exitCode().name().toLowerCase(Locale.ROOT);
    if (outcome instanceof Outcome.Judged judged) {
      String element =
          switch (judged.exitCode()) {
            case OK -> "system-out";
            case FAILED -> "failure";
            default -> "error";
          };
      cases.add(new Case(file, element, type, headline(judged), judged.textWithComparison(), took));
    } else if (outcome instanceof Outcome.Refused refused) {
      cases.add(new Case(file, "error", type, refused.message(), refused.message(), took));
    } else if (outcome instanceof Outcome.Skipped skipped) {
      cases.add(new Case(file, "skipped", type, skipped.reason(), "", took));
    }
  }

  private static String headline(Outcome.Judged judged) {
    Report report = judged.report();
    return judged
        .comparison()
        .map(Expectation.Comparison::text)
        .or(() -> report.findings().stream().map(Diagnosis::message).findFirst())
        .or(() -> report.caveats().stream().findFirst())
        .orElseGet(() -> judged.text().lines().findFirst().orElse(""));
  }

  @Override
  public void finish() {
    try {
      XMLStreamWriter xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(out);
      xml.writeStartDocument("UTF-8", "1.0");
      xml.writeCharacters("\n");
      xml.writeStartElement("testsuite");
      xml.writeAttribute("name", "fenceline");
      xml.writeAttribute("tests", Integer.toString(cases.size()));
      xml.writeAttribute("failures", count("failure"));
      xml.writeAttribute("errors", count("error"));
      xml.writeAttribute("skipped", count("skipped"));
      xml.writeAttribute(
          "time", seconds(cases.stream().map(Case::took).reduce(Duration.ZERO, Duration::plus)));
      for (Case one : cases) {
        write(xml, one);
      }
      xml.writeCharacters("\n");
      xml.writeEndDocument();
      xml.flush();
    } catch (XMLStreamException e) {
      throw new IllegalStateException(e);
    }
    out.print("\n");
  }

  private static void write(XMLStreamWriter xml, Case one) throws XMLStreamException {
    xml.writeCharacters("\n  ");
    xml.writeStartElement("testcase");
    xml.writeAttribute("classname", "fenceline");
    xml.writeAttribute("name", legal(one.file()));
    xml.writeAttribute("time", seconds(one.took()));
    xml.writeStartElement(one.element());
    if (!one.element().equals("system-out")) {
      xml.writeAttribute("message", legal(one.message()));
    }
    if (one.element().equals("failure") || one.element().equals("error")) {
      xml.writeAttribute("type", one.type());
    }
    xml.writeCharacters(legal(one.text()));
    xml.writeEndElement();
    xml.writeEndElement();
  }

  private String count(String element) {
    return Long.toString(cases.stream().filter(one -> one.element().equals(element)).count());
  }

  private static String seconds(Duration took) {
    return String.format(Locale.ROOT, "%.3f", took.toMillis() / 1000.0);
  }

  private static String legal(String text) {
    return NOT_XML.matcher(text).replaceAll("\uFFFD");
  }
}
