package dev.fenceline.internal.staging;

import dev.fenceline.internal.program.Site;
import java.io.IOException;
import java.io.InputStream;
import java.lang.StackWalker.StackFrame;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Reads the call chain off the stack, with the source of each line. One serves a whole program. */
final class SiteFinder {
  private record SourceFile(Class<?> neighbour, String name) {}

  private final StackWalker walker =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
  private final Map<SourceFile, List<String>> sources = new ConcurrentHashMap<>();
  private final Map<SourceFile, String> paths = new ConcurrentHashMap<>();

  /** The body of a launch may be a method reference to the builder, and so have no frame. */
  Site here(String launch) {
    List<StackFrame> frames =
        new ArrayList<>(walker.walk(stack -> UserCode.frames(stack, StackFrame::getClassName)));
    // A line that holds a lambda is on the stack twice, but is one step of the call chain.
    Set<List<Object>> lines = new HashSet<>();
    frames.removeIf(
        frame ->
            !lines.add(List.of(frame.getDeclaringClass().getNestHost(), frame.getLineNumber())));
    if (frames.isEmpty()) {
      return Site.of(launch, 1, "");
    }
    return new Site(
        frames.stream().map(this::describe).toList(),
        UserCode.main(frames, StackFrame::getClassName));
  }

  private Site.Frame describe(StackFrame frame) {
    String file = Objects.requireNonNullElse(frame.getFileName(), frame.getClassName());
    int line = frame.getLineNumber();
    SourceFile source = new SourceFile(frame.getDeclaringClass(), file);
    List<String> lines = sources.computeIfAbsent(source, SiteFinder::read);
    String text = line >= 1 && line <= lines.size() ? lines.get(line - 1).strip() : "";
    // javac calls a lambda in method m "lambda$m$0".
    String function = frame.getMethodName().replaceFirst("^lambda\\$(.*)\\$\\d+$", "$1");
    return new Site.Frame(
        file, Math.max(line, 1), function, text, paths.computeIfAbsent(source, SiteFinder::locate));
  }

  /** A class that was compiled straight from a file has that file as its code source. */
  private static String locate(SourceFile file) {
    CodeSource origin = file.neighbour().getProtectionDomain().getCodeSource();
    URL location = origin == null ? null : origin.getLocation();
    if (location == null || !location.getProtocol().equals("file")) {
      return "";
    }
    try {
      Path path = Path.of(location.toURI());
      return path.endsWith(file.name()) ? path.toString() : "";
    } catch (URISyntaxException | IllegalArgumentException notAPath) {
      return "";
    }
  }

  private static List<String> read(SourceFile file) {
    try (InputStream in = file.neighbour().getResourceAsStream(file.name())) {
      return in == null
          ? List.of()
          : new String(in.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
    } catch (IOException unreadable) {
      return List.of(); // A report stands without the text of its lines.
    }
  }
}
