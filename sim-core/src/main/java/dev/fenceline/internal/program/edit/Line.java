package dev.fenceline.internal.program.edit;

import dev.fenceline.internal.program.Site;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A place in the source: a line, or a line as some others call it.
 *
 * @param site a piece of a call chain; an instruction is here if its own chain holds that piece
 */
public record Line(Site site) {
  /** The user's own line, with what it calls on the way to the instruction. */
  public static Line of(Site site) {
    return new Line(new Site(site.frames().subList(0, site.main() + 1), site.main()));
  }

  /** One line of a call chain, whatever it calls and whoever calls it. */
  public static Line of(Site.Frame frame) {
    return new Line(new Site(List.of(frame), 0));
  }

  public boolean holds(Site other) {
    return Collections.indexOfSubList(other.frames(), site.frames()) >= 0;
  }

  /** Whether an instruction is issued here, and not in something that is called from here. */
  public boolean issues(Site other) {
    return Collections.indexOfSubList(other.frames(), site.frames()) == 0;
  }

  /** Such as "a.cu:12", or with callers {@code a.cu:12 < a.cu:40}. */
  @Override
  public String toString() {
    return site.frames().stream()
        .map(frame -> frame.file() + ":" + frame.line())
        .collect(Collectors.joining(" < "));
  }
}
