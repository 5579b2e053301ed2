package dev.fenceline.cli.internal.io;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/** Text that ships beside the classes. */
public final class Resources {
  private Resources() {}

  /** Fenceline's own version. */
  public static String version() {
    return text(Resources.class, "version.txt").strip();
  }

  /** A resource that is known to be there, by its name as seen from a class. */
  public static String text(Class<?> neighbour, String name) {
    return find(neighbour, name)
        .orElseThrow(() -> new IllegalStateException("the build left out " + name));
  }

  public static Optional<String> find(Class<?> neighbour, String name) {
    try (InputStream stream = neighbour.getResourceAsStream(name)) {
      return stream == null
          ? Optional.empty()
          : Optional.of(new String(stream.readAllBytes(), StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
