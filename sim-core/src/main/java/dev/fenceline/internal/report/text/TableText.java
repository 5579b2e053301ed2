package dev.fenceline.internal.report.text;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.report.OutcomeTable;
import dev.fenceline.internal.report.Picture;
import dev.fenceline.internal.report.Report;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Prints a litmus test's outcomes under both models, and the cycle that forbids the one asked
 * about.
 */
final class TableText {
  private TableText() {}

  static void table(TerminalPage page, Report.Answer answer, OutcomeTable table, String mark) {
    List<List<String>> lines = new ArrayList<>();
    lines.add(Stream.concat(answer.columns().stream(), Stream.of("SC", "PTX")).toList());
    for (OutcomeTable.Row row : table.rows()) {
      OutcomeTable.Refutation why = row.refutation();
      String axiom =
          why != null && row.ptx() == OutcomeTable.Status.FORBIDDEN ? " (" + why.axiom() + ")" : "";
      lines.add(
          Stream.concat(
                  row.values().stream().map(String::valueOf),
                  Stream.of(Words.of(row.sc()), Words.of(row.ptx()) + axiom))
              .toList());
    }
    int[] widths = new int[answer.columns().size() + 2];
    Arrays.setAll(
        widths, at -> lines.stream().mapToInt(line -> line.get(at).length()).max().orElse(0));
    page.blank();
    page.line(2, "Outcomes, under sequential consistency (SC) and PTX:");
    for (int line = 0; line < lines.size(); line++) {
      StringBuilder text = new StringBuilder();
      for (int at = 0; at < widths.length; at++) {
        String cell = lines.get(line).get(at);
        String room = " ".repeat(widths[at] - cell.length());
        text.append("  ").append(at < answer.columns().size() ? room + cell : cell + room);
      }
      page.line(2, text + (line > 0 && table.rows().get(line - 1).asked() ? mark : ""));
    }
    if (table.omitted() > 0) {
      page.line(4, "... and " + table.omitted() + " more that both forbid");
    }
  }

  /** Says why the outcome asked about, which is forbidden, cannot happen. */
  static void refutation(
      TerminalPage page, MemoryModel model, Report.Answer answer, OutcomeTable table) {
    page.blank();
    for (OutcomeTable.Row row : table.rows()) {
      OutcomeTable.Refutation why = row.refutation();
      if (row.asked() && why != null) {
        String outcome =
            IntStream.range(0, row.values().size())
                .mapToObj(at -> answer.columns().get(at) + "=" + row.values().get(at))
                .collect(Collectors.joining(" "));
        page.wrap(
            2,
            "Why not: ",
            (outcome.isEmpty() ? "It" : outcome)
                + " breaks the axiom "
                + why.axiom()
                + ". "
                + why.rule());
        why.drawing().picture(model).ifPresent(picture -> cycle(page, picture));
        if (!why.onlyWay()) {
          page.wrap(
              2,
              "Every other choice of writes to read, and of orders for writes and fences, fails too.");
        }
        return;
      }
    }
    page.wrap(
        2, "No candidate execution with that outcome was found, so there is no cycle to show.");
  }

  private static void cycle(TerminalPage page, Picture picture) {
    List<Picture.Edge> cycle = picture.cycle();
    if (cycle.isEmpty()) {
      return;
    }
    page.line(2, "The cycle:");
    for (int at = 0; at < cycle.size(); at++) {
      Picture.Edge edge = cycle.get(at);
      Picture.Node node = picture.nodes().get(edge.from());
      page.wrap(
          4,
          (at + 1) + "  ",
          picture.columns().get(node.column()).thread()
              + ": "
              + node.text()
              + "  (line "
              + node.site().line()
              + ")");
      page.wrap(9, "-> ", edge.label() + (at + 1 == cycle.size() ? ", back to 1" : ""));
    }
  }
}
