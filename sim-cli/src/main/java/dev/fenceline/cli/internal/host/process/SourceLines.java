package dev.fenceline.cli.internal.host.process;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns addresses in a program's files into lines, through binutils' {@code addr2line}. */
final class SourceLines implements AutoCloseable {
  private static final Pattern PLACE =
      Pattern.compile("(.*):(\\d+|\\?)( \\(discriminator \\d+\\))?");
  private static final Pattern ADDRESS = Pattern.compile("0x\\p{XDigit}+");
  private static final Pattern TEMPLATE_ARGUMENTS = Pattern.compile("<[^<>]*>");

  /** Line 0 means that the file has no line information there. */
  record Line(String path, int line, String function) {}

  private record Key(String file, long offset) {}

  private final Map<Key, List<Line>> known = new HashMap<>();
  private final Map<String, Process> tools = new HashMap<>();

  /** The line at an offset, then those that it was inlined into. */
  List<Line> at(String file, long offset) {
    return known.computeIfAbsent(new Key(file, offset), key -> ask(file, offset));
  }

  private List<Line> ask(String file, long offset) {
    List<Line> lines = new ArrayList<>();
    try {
      Process tool = tools.get(file);
      if (tool == null) {
        tool =
            new ProcessBuilder("addr2line", "-afiC", "-e", file)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        tools.put(file, tool);
      }
      // Nothing marks the end of an answer, except the start of the next.
      tool.getOutputStream()
          .write("0x%x\n0\n".formatted(offset).getBytes(StandardCharsets.US_ASCII));
      tool.getOutputStream().flush();
      BufferedReader answer = tool.inputReader(StandardCharsets.UTF_8);
      answer.readLine();
      for (String name; (name = answer.readLine()) != null && !ADDRESS.matcher(name).matches(); ) {
        Matcher place = PLACE.matcher(String.valueOf(answer.readLine()));
        boolean isKnown =
            place.matches() && !place.group(2).equals("?") && !place.group(1).equals("??");
        lines.add(
            new Line(
                isKnown ? place.group(1) : file,
                isKnown ? Integer.parseInt(place.group(2)) : 0,
                simple(name)));
      }
      answer.readLine();
      answer.readLine();
    } catch (IOException noTool) {
      // Findings then name the program, with no line.
    }
    return lines.isEmpty() ? List.of(new Line(file, 0, "")) : lines;
  }

  private static String simple(String signature) {
    String name = signature.replace("(anonymous namespace)::", "");
    for (String before = ""; !name.equals(before); ) {
      before = name;
      name = TEMPLATE_ARGUMENTS.matcher(name).replaceAll("");
    }
    return name.replaceFirst("\\(.*", "").strip().replaceFirst(".*[ :]", "").replace("??", "");
  }

  @Override
  public void close() {
    tools.values().forEach(Process::destroyForcibly);
    tools.clear();
  }
}
