package dev.fenceline.cli.internal.io;

import dev.fenceline.internal.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Reads a text file the same way whichever editor saved it. */
public final class TextFiles {
  public static final int MAX_BYTES = 64 << 20;

  /** UTF-32LE comes before UTF-16LE, whose mark is a prefix of its own. */
  private static final List<String> MARKED_ENCODINGS =
      List.of("UTF-8", "UTF-32LE", "UTF-32BE", "UTF-16LE", "UTF-16BE");

  private TextFiles() {}

  /** Returns the text with no byte-order mark, and with every line end as a line feed. */
  public static String read(Path file) {
    return read(file, true);
  }

  /** As {@link #read}, but takes any bytes in a comment or a string, as nvcc does. */
  public static String readSource(Path file) {
    return read(file, false);
  }

  private static String read(Path file, boolean strict) {
    byte[] bytes = readBytes(file);
    for (String name : MARKED_ENCODINGS) {
      Charset charset = Charset.forName(name);
      byte[] mark = "\uFEFF".getBytes(charset);
      if (Arrays.equals(mark, Arrays.copyOf(bytes, Math.min(bytes.length, mark.length)))) {
        return decode(file, bytes, mark.length, charset, strict);
      }
    }
    return decode(file, bytes, 0, StandardCharsets.UTF_8, strict);
  }

  /** Whether a text file is in UTF-16 or UTF-32, which few other programs read. */
  public static boolean isWide(Path file) {
    byte[] bytes = readBytes(file);
    return IntStream.range(0, bytes.length).anyMatch(i -> bytes[i] == 0);
  }

  private static byte[] readBytes(Path file) {
    if (Files.isDirectory(file)) {
      throw new BadInputException(file + ": this is a folder; name a file");
    }
    try (InputStream stream = Files.newInputStream(file)) {
      if (Files.size(file) <= MAX_BYTES) {
        // A pipe has no size, so the read is limited too.
        byte[] bytes = stream.readNBytes(MAX_BYTES + 1);
        if (bytes.length <= MAX_BYTES) {
          return bytes;
        }
      }
      throw new BadInputException(file + ": the file is larger than the limit of 64 MiB");
    } catch (IOException e) {
      throw new BadInputException(file + ": cannot read it: " + FileNames.reason(e));
    }
  }

  private static String decode(
      Path file, byte[] bytes, int start, Charset charset, boolean strict) {
    String text = new String(bytes, start, bytes.length - start, charset);
    boolean malformed = false;
    if (strict && text.indexOf('\uFFFD') >= 0) {
      CharBuffer decoded = CharBuffer.allocate(bytes.length);
      ByteBuffer encoded = ByteBuffer.wrap(bytes, start, bytes.length - start);
      malformed = charset.newDecoder().decode(encoded, decoded, true).isError();
      text = decoded.flip().toString();
    }
    text = text.replace("\r\n", "\n").replace('\r', '\n');
    int zero = text.indexOf('\0');
    if (zero >= 0) {
      throw Position.of(file.toString(), text, zero)
          .mistake(
              "a zero byte: this is not text, or is UTF-16 with no byte-order mark; save it as UTF-8");
    }
    if (malformed) {
      throw Position.of(file.toString(), text, text.length())
          .mistake("this is not valid " + charset + "; save the file as UTF-8");
    }
    return text;
  }
}
