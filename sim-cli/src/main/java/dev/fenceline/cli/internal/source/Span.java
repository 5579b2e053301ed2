package dev.fenceline.cli.internal.source;

import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A stretch of a source. Patterns see it without comments, directives or excluded branches. */
public record Span(SourceFile file, int start, int end) {
  /** What a pattern found. */
  public record Match(SourceFile file, MatchResult result) {
    public Span span(int group) {
      return new Span(file, result.start(group), result.end(group));
    }

    /** Empty for a group that took no part. */
    public String text(int group) {
      return result.start(group) < 0 ? "" : span(group).text();
    }
  }

  /** On one line, as a message quotes it. */
  public String text() {
    return file.code().substring(start, end).strip().replaceAll("\\s*\\n\\s*", " ");
  }

  /** As the file has it, but with line feeds. */
  public String verbatim() {
    return file.text().substring(start, end).replace("\r\n", "\n");
  }

  public boolean has(String pattern) {
    return matcher(pattern).find();
  }

  public boolean mentions(String name) {
    return has("\\b" + Pattern.quote(name) + "\\b");
  }

  public List<Match> findAll(String pattern) {
    return matcher(pattern).results().map(result -> new Match(file, result)).toList();
  }

  public Optional<Match> find(String pattern) {
    return findAll(pattern).stream().findFirst();
  }

  public Optional<Match> match(String pattern) {
    Matcher matcher = strip().matcher(pattern);
    return matcher.matches()
        ? Optional.of(new Match(file, matcher.toMatchResult()))
        : Optional.empty();
  }

  private Matcher matcher(String pattern) {
    return Pattern.compile(pattern, Pattern.DOTALL).matcher(file.code()).region(start, end);
  }

  public Span strip() {
    String code = file.code().substring(start, end);
    int from = end - code.stripLeading().length();
    return new Span(file, from, from + code.strip().length());
  }

  public boolean contains(Span other) {
    return file.equals(other.file) && start <= other.start && other.end <= end;
  }

  /** The parts between the commas that no bracket encloses. */
  public List<Span> split() {
    List<Span> parts = new ArrayList<>();
    int from = start;
    for (int at = start; at < end; at = file.skip(at)) {
      if (file.symbol(at) == ',') {
        parts.add(new Span(file, from, at).strip());
        from = at + 1;
      }
    }
    if (!text().isEmpty()) {
      parts.add(new Span(file, from, end).strip());
    }
    return parts;
  }

  public Change replace(String text) {
    return new Change(this, text, 0);
  }

  /** What lies between it and a later span. */
  public Span gapTo(Span later) {
    return new Span(file, /* start= */ end, /* end= */ later.start);
  }

  /** An empty span at its start. */
  public Span front() {
    return new Span(file, start, start);
  }

  /** An empty span at its end. */
  public Span back() {
    return new Span(file, end, end);
  }

  public int line() {
    return file.lineOf(start);
  }

  /** Its first line, as a report shows it. */
  public Site site() {
    String function = file.functionAt(start).map(Statement::name).orElse("");
    String text = file.line(line()).verbatim().strip();
    return new Site(
        List.of(new Site.Frame(file.name(), line(), function, text, file.path().toString())), 0);
  }
}
