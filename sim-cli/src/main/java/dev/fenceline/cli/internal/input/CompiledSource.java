package dev.fenceline.cli.internal.input;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.kernel.Kernel;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.net.MalformedURLException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The classes of one Java file. It serves the file's text too, for the lines in reports. */
final class CompiledSource extends ClassLoader {
  private final Path path;
  private final String text;
  private final Map<String, ByteArrayOutputStream> classes;

  /** Tells the sites of the kernel which file they are in. */
  private final ProtectionDomain domain;

  CompiledSource(Path path, String text, Map<String, ByteArrayOutputStream> classes) {
    super(CompiledSource.class.getClassLoader());
    this.path = path;
    this.text = text;
    this.classes = classes;
    try {
      URL file = path.toAbsolutePath().toUri().toURL();
      domain = new ProtectionDomain(new CodeSource(file, (CodeSigner[]) null), null);
    } catch (MalformedURLException e) {
      throw new IllegalStateException(e);
    }
    setDefaultAssertionStatus(true);
  }

  /** The user's classes come first, so that an edited copy of a built-in kernel is what runs. */
  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    ByteArrayOutputStream code = classes.get(name);
    if (code == null) {
      return super.loadClass(name, resolve);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      return loaded != null
          ? loaded
          : defineClass(name, code.toByteArray(), 0, code.size(), domain);
    }
  }

  @Override
  public @Nullable InputStream getResourceAsStream(String name) {
    boolean ours =
        classes.keySet().stream()
            .map(type -> type.substring(0, type.lastIndexOf('.') + 1).replace('.', '/'))
            .anyMatch(folder -> name.equals(folder + FileNames.name(path)));
    return ours
        ? new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8))
        : super.getResourceAsStream(name);
  }

  /** Creates the file's kernel: its only one, or else the one named after the file. */
  Kernel kernel() {
    Class<?> type = kernelClass();
    try {
      Constructor<?> constructor = type.getDeclaredConstructor();
      constructor.setAccessible(true);
      return (Kernel) constructor.newInstance();
    } catch (NoSuchMethodException e) {
      throw mistake("`" + type.getSimpleName() + "` needs a constructor with no arguments");
    } catch (ReflectiveOperationException | LinkageError e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      if (cause instanceof OutOfMemoryError exhausted) {
        throw exhausted;
      }
      throw at(lineOf(cause)).mistake("creating `" + type.getSimpleName() + "` threw " + cause);
    }
  }

  private Class<?> kernelClass() {
    List<Class<?>> kernels = new ArrayList<>();
    for (String name : classes.keySet()) {
      Class<?> type;
      try {
        type = loadClass(name);
      } catch (ClassNotFoundException | LinkageError | SecurityException e) {
        throw mistake("cannot load `" + name + "`: " + e.getMessage());
      }
      if (Kernel.class.isAssignableFrom(type)
          && !Modifier.isAbstract(type.getModifiers())
          && type.getCanonicalName() != null) {
        kernels.add(type);
      }
    }
    if (kernels.size() == 1) {
      return kernels.get(0);
    }
    if (kernels.isEmpty()) {
      throw mistake("no class implements `Kernel`; `fenceline new NAME` writes an example");
    }
    String stem = FileNames.stem(path);
    return kernels.stream()
        .filter(type -> type.getSimpleName().equals(stem))
        .findFirst()
        .orElseThrow(
            () ->
                mistake(
                    "several classes implement `Kernel`; name the one to check `" + stem + "`"));
  }

  /** Gives the path and a column to a message that starts with a line of this file. */
  Optional<BadInputException> place(String message) {
    Matcher site =
        Pattern.compile(Pattern.quote(FileNames.name(path)) + ":([1-9]\\d*): ").matcher(message);
    return site.lookingAt()
        ? Optional.of(at(Integer.parseInt(site.group(1))).mistake(message.substring(site.end())))
        : Optional.empty();
  }

  private int lineOf(Throwable thrown) {
    return Stream.of(thrown.getStackTrace())
        .filter(frame -> classes.containsKey(frame.getClassName()) && frame.getLineNumber() > 0)
        .map(StackTraceElement::getLineNumber)
        .findFirst()
        .orElse(1);
  }

  /** The first character of a line that is not a space. */
  private Position at(int line) {
    String source = text.lines().skip(line - 1L).findFirst().orElse("");
    return new Position(
        path.toString(), line, source.length() - source.stripLeading().length() + 1);
  }

  private BadInputException mistake(String message) {
    return new Position(path.toString(), 1, 1).mistake(message);
  }
}
