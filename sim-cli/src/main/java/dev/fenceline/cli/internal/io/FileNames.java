package dev.fenceline.cli.internal.io;

import dev.fenceline.internal.BadInputException;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;

/** Small questions about paths. */
public final class FileNames {
  private FileNames() {}

  /** The path that a command-line argument names. */
  public static Path path(String argument) {
    if (argument.isEmpty()) {
      throw new BadInputException("an argument is empty, where a path should be");
    }
    try {
      return Path.of(argument);
    } catch (InvalidPathException e) {
      throw new BadInputException(argument + ": not a path: " + e.getReason());
    }
  }

  /** The last part of a path. */
  public static String name(Path path) {
    return Objects.toString(path.getFileName(), "");
  }

  /** The extension in lower case with no dot, or an empty string. */
  public static String extension(Path path) {
    String name = name(path);
    int dot = name.lastIndexOf('.');
    return dot < 0 ? "" : name.substring(dot + 1).toLowerCase(Locale.ROOT);
  }

  /** The last part of a path with no extension. */
  public static String stem(Path path) {
    String name = name(path);
    int dot = name.lastIndexOf('.');
    return dot <= 0 ? name : name.substring(0, dot);
  }

  /** One spelling for all the paths that lead to a file. */
  public static Path canonical(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException absent) {
      return path.toAbsolutePath().normalize();
    }
  }

  /** The way from a folder to a file, with {@code /} on every system. */
  public static String from(Path folder, Path file) {
    Path start = canonical(folder);
    Path end = canonical(file);
    Path way = Objects.equals(start.getRoot(), end.getRoot()) ? start.relativize(end) : end;
    return way.toString().replace(File.separatorChar, '/');
  }

  /** The way from the current folder. */
  public static String fromHere(Path file) {
    return from(Path.of(""), file);
  }

  /** The names beside a path that does not exist, to suggest one from. */
  public static List<String> siblings(Path path) {
    try (Stream<Path> entries = Files.list(path.toAbsolutePath().resolveSibling("."))) {
      return entries.map(FileNames::name).sorted().toList();
    } catch (IOException | UncheckedIOException unreadable) {
      return List.of();
    }
  }

  /** Why a file could not be used, without the exception's name. */
  public static String reason(IOException failure) {
    if (failure instanceof NoSuchFileException) {
      return "no such file or folder";
    }
    if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (failure instanceof FileAlreadyExistsException) {
      return "it already exists";
    }
    String reason =
        failure instanceof FileSystemException named ? named.getReason() : failure.getMessage();
    return Objects.toString(reason, "input or output failed").toLowerCase(Locale.ROOT);
  }
}
