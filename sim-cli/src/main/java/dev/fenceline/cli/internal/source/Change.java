package dev.fenceline.cli.internal.source;

/**
 * New text for a span, which may be empty. Its lines end in line feeds, whatever the file's do.
 *
 * @param rank orders the changes that start at one place, the lowest first
 */
public record Change(Span span, String text, int rank) {
  /** Whether the two cannot both be made. */
  public boolean clashesWith(Change other) {
    return !equals(other)
        && span.file().equals(other.span.file())
        && span.start() < other.span.end()
        && other.span.start() < span.end();
  }
}
