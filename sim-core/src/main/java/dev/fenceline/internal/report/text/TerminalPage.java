package dev.fenceline.internal.report.text;

import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Lines for a terminal. All text passes through here, so no control character gets out. */
public final class TerminalPage {
  private static final int WIDTH = 100;
  private static final int MOST_CALLS = 2;
  private static final int MOST_CALLERS = 4;

  private final StringBuilder text = new StringBuilder();

  /** Writes controls, and characters that would hide or reorder text, as escapes. */
  public static String clean(String raw) {
    StringBuilder clean = new StringBuilder();
    raw.codePoints()
        .forEach(
            point -> {
              switch (Character.getType(point)) {
                case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR ->
                    clean.append(
                        point == '\t' ? " " : String.format(Locale.ROOT, "\\u%04x", point));
                default -> clean.appendCodePoint(point);
              }
            });
    return clean.toString();
  }

  public void blank() {
    text.append('\n');
  }

  /** One line, however long. */
  public void line(int indent, String content) {
    text.append((" ".repeat(indent) + clean(content)).stripTrailing()).append('\n');
  }

  /** A line of source after its label, cut at the margin. */
  private void source(int indent, String label, String source) {
    String code = clean(source);
    int room = Math.max(20, WIDTH - indent - clean(label).length() - 2);
    if (code.codePointCount(0, code.length()) > room) {
      code = code.substring(0, code.offsetByCodePoints(0, room - 3)) + "...";
    }
    line(indent, label + "  " + code);
  }

  /** A paragraph, wrapped at the margin. */
  public void wrap(int indent, String content) {
    wrap(indent, "", content);
  }

  /** A paragraph that hangs from a label. */
  public void wrap(int indent, String label, String content) {
    String lead = label;
    String rest = clean(content).strip();
    int room = Math.max(20, WIDTH - indent - label.length());
    while (rest.length() > room) {
      int end = rest.lastIndexOf(' ', room);
      end = end > 0 ? end : rest.indexOf(' ');
      if (end < 0) {
        break;
      }
      line(indent, lead + rest.substring(0, end));
      lead = " ".repeat(label.length());
      rest = rest.substring(end).stripLeading();
    }
    line(indent, lead + rest);
  }

  /** The user's line, each line that it calls on the way to the instruction, and its callers. */
  public void site(int indent, Site site) {
    site(indent, site, Set.of());
  }

  /** The same, without an outermost caller that is one of {@code entries} and so says nothing. */
  void site(int indent, Site site, Set<Site.Frame> entries) {
    List<Site.Frame> frames = site.frames();
    frame(indent, "", frames.get(site.main()));
    // The user's line names the toolkit's function, whose insides are no help.
    if (!site.callsToolkit()) {
      calls(indent, site);
    }
    // A helper's line alone does not say which of its uses this is.
    int end = frames.size() - (entries.contains(frames.get(frames.size() - 1)) ? 1 : 0);
    for (int at = site.main() + 1; at < Math.min(end, site.main() + 1 + MOST_CALLERS); at++) {
      frame(indent, "  called from ", frames.get(at));
    }
  }

  private static String label(Site.Frame frame) {
    return frame.file() + ":" + frame.line();
  }

  private void calls(int indent, Site site) {
    List<Site.Frame> frames = site.frames();
    if (site.main() > MOST_CALLS) {
      List<String> between =
          new ArrayList<>(
              frames.subList(1, site.main()).stream().map(TerminalPage::label).toList());
      Collections.reverse(between);
      wrap(indent, "  through ", String.join(", ", between));
    }
    for (int at = site.main() > MOST_CALLS ? 0 : site.main() - 1; at >= 0; at--) {
      frame(indent, "  calls ", frames.get(at));
    }
  }

  private void frame(int indent, String relation, Site.Frame frame) {
    boolean bare =
        frame.text().isEmpty() && !frame.function().isEmpty() && !frame.function().contains("$");
    source(indent, relation + label(frame), bare ? "in " + frame.function() : frame.text());
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
