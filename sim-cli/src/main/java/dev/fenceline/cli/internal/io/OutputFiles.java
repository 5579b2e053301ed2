package dev.fenceline.cli.internal.io;

import dev.fenceline.internal.BadInputException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.CopyOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

/** Writes a file whole or not at all. */
public final class OutputFiles {
  private OutputFiles() {}

  /** Refuses a target that cannot be written, so that no search is spent before saying so. */
  public static void requireWritable(Path target) {
    if (Files.isDirectory(target)) {
      throw cannotWrite(target, "it is a folder; name a file");
    }
    if (Files.exists(target) && !Files.isWritable(target)) {
      throw cannotWrite(target, "permission denied");
    }
    if (!Files.isDirectory(target.toAbsolutePath().resolveSibling("."))) {
      throw cannotWrite(target, "its folder does not exist; create that first");
    }
  }

  /** Writes a file, replacing any that is there. */
  public static void replace(Path target, String text) {
    replace(target, text.getBytes(StandardCharsets.UTF_8));
  }

  public static void replace(Path target, byte[] bytes) {
    try {
      if (Files.exists(target) && !Files.isRegularFile(target)) {
        // Renaming over a device or a pipe would destroy it.
        Files.write(target, bytes);
      } else {
        writeThenMove(FileNames.canonical(target), bytes, StandardCopyOption.ATOMIC_MOVE);
      }
    } catch (IOException e) {
      throw cannotWrite(target, FileNames.reason(e));
    }
  }

  /** Writes a file that must not exist yet. */
  public static void create(Path target, String text) {
    try {
      writeThenMove(target, text.getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw cannotWrite(target, FileNames.reason(e));
    }
  }

  private static void writeThenMove(Path target, byte[] bytes, CopyOption... how)
      throws IOException {
    // Files.createTempFile would make the result private to its owner, whatever the umask.
    Path draft = target.resolveSibling(".fenceline-" + UUID.randomUUID());
    try {
      Files.write(draft, bytes, StandardOpenOption.CREATE_NEW);
      Files.move(draft, target, how);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static BadInputException cannotWrite(Path target, String reason) {
    return new BadInputException(target + ": cannot write it: " + reason);
  }
}
