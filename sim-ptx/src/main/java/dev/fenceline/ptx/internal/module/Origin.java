package dev.fenceline.ptx.internal.module;

import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A source line, in a chain that leads out through the calls that reach it.
 *
 * @param path as the compiler recorded it
 */
public record Origin(String path, int line, String function, @Nullable Origin caller) {
  private static final Pattern TOOLKIT =
      Pattern.compile(
          "(?i)/targets/[^/]+/include/|^/usr/include/|/(cuda(-[\\d.]+)?|cuda/v[\\d.]+|nvidia/\\w+)/(bin/+\\.\\./+)?include/"
              + "|/(libcudacxx/include|include/cccl|(cub|include)/cub)/");

  /** This chain, as reached from a call. */
  public Origin calledFrom(@Nullable Origin call) {
    if (call == null) {
      return this;
    }
    Origin joined = call;
    List<Origin> chain = chain();
    for (int i = chain.size() - 1; i >= 0; i--) {
      Origin link = chain.get(i);
      joined = new Origin(link.path, link.line, link.function, joined);
    }
    return joined;
  }

  /** The chain as a site that points at the user's own code, and not into CUDA's headers. */
  public Site site(SourceText sources) {
    List<Origin> chain = chain();
    List<Site.Frame> frames =
        chain.stream()
            .map(
                link ->
                    new Site.Frame(
                        link.fileName(),
                        link.line,
                        link.function,
                        sources.line(link.path, link.line),
                        sources.locate(link.path)))
            .toList();
    return new Site(frames, chain.indexOf(own()));
  }

  /** Such as {@code ring.cu:12}. */
  public String describe() {
    return own().fileName() + ":" + own().line;
  }

  /** Whether the line itself is in one of CUDA's own headers. */
  public boolean isInToolkit() {
    return TOOLKIT.matcher(path.replace('\\', '/')).find();
  }

  /** Whether it is in the headers by which CUTLASS issues instructions. */
  public boolean isInCute() {
    return path.replace('\\', '/').contains("cute/arch/");
  }

  private Origin own() {
    return chain().stream().filter(link -> !link.isInToolkit()).findFirst().orElse(this);
  }

  private String fileName() {
    return path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
  }

  private List<Origin> chain() {
    List<Origin> chain = new ArrayList<>();
    for (Origin link = this; link != null; link = link.caller) {
      chain.add(link);
    }
    return chain;
  }
}
