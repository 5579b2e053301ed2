package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.internal.program.Site;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Names memory after the variable that the source gives its address to. */
final class BufferNames {
  private static final String VARIABLE = "([A-Za-z_]\\w*)\\s*(?:\\[[^\\]]*\\]\\s*)*";
  private static final String CASTS =
      "(?:\\s|&|\\*|\\((?:const\\s+)?\\w+\\s*[*&][*&\\s]*\\)|\\w+_cast<[^>]*>|\\()*";
  private static final String OWNERS = "(?:\\w+(?:\\[[^\\]]*\\])*(?:\\.|->))*";
  private static final Pattern FIRST_ARGUMENT =
      Pattern.compile(
          "(?:cudaMalloc\\w*|cudaHost(?:Alloc|Register)|Allocate)\\s*\\("
              + CASTS
              + OWNERS
              + VARIABLE
              + "(?:\\.data\\(\\))?[,)]");
  private static final Pattern ASSIGNED = Pattern.compile(VARIABLE + "=\\s*[\\w:]+(?:<.*>)?\\(");
  private static final Pattern CONSTRUCTED =
      Pattern.compile("^[\\w:]+<.*>\\s+" + VARIABLE + "[({=]");

  private final Map<String, Integer> uses = new HashMap<>();

  /** How often each line has allocated, for one that has several calls. */
  private final Map<List<Site.Frame>, Integer> calls = new HashMap<>();

  /** No name is given twice on one GPU. */
  String next(Site site, int gpu) {
    List<Site.Frame> line = site.frames().subList(site.main(), site.frames().size());
    String name = in(site, calls.merge(line, 1, Integer::sum) - 1);
    int use = uses.merge(gpu + " " + name, 1, Integer::sum);
    return use == 1 ? name : name + "#" + use;
  }

  /** A helper's own variable is the same for all its callers, so theirs is preferred. */
  private static String in(Site site, int turn) {
    Site.Frame own = site.own();
    Optional<String> callers = Optional.empty();
    if (site.main() + 1 < site.frames().size()) {
      String text = site.frames().get(site.main() + 1).text();
      callers = find(ASSIGNED, text, turn).filter(name -> text.matches("(?:[^=]*\\*|auto\\b).*"));
    }
    return callers
        .or(() -> find(FIRST_ARGUMENT, own.text(), turn))
        .or(() -> find(CONSTRUCTED, own.text(), turn))
        .orElse("buffer@" + own.file() + ":" + own.line());
  }

  private static Optional<String> find(Pattern pattern, String text, int turn) {
    List<String> names = pattern.matcher(text).results().map(match -> match.group(1)).toList();
    return names.isEmpty() ? Optional.empty() : Optional.of(names.get(turn % names.size()));
  }
}
