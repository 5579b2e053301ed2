package dev.fenceline.cli.internal.result;

import dev.fenceline.cli.internal.repair.Fix;
import dev.fenceline.internal.report.Advice;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.text.AdviceText;
import dev.fenceline.internal.report.text.TerminalPage;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** Prints a repair of the user's source for a terminal. */
final class FixText {
  private FixText() {}

  static String of(Advice advice, Advice.Failure failure, Fix fix) {
    TerminalPage page = new TerminalPage();
    int count = fix.steps().size();
    new AdviceText(advice, page).introduce(failure, count);
    page.blank();
    page.line(0, "Repair, compiled and checked again:");
    String why = "";
    for (int at = 0; at < count; at++) {
      Diagnosis.Link link = fix.links().get(at);
      if (!link.problem().equals(why)) {
        page.wrap(2, "Why: ", link.problem());
      }
      why = link.problem();
      page.wrap(2, (at + 1) + ". ", link.change());
      page.site(6, fix.steps().get(at).at().site());
    }
    page.blank();
    new String(fix.patch().diff(Path.of("").toAbsolutePath()), StandardCharsets.UTF_8)
        .lines()
        .forEach(line -> page.line(0, line));
    return page.toString();
  }
}
