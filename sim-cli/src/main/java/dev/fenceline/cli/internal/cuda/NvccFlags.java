package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Given;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A scenario's flags for nvcc, with just one virtual architecture. {@code -ptx} takes no more, and
 * for {@code -arch=sm_90a}, which stands for two, {@code -E} would preprocess for the other.
 */
final class NvccFlags {
  /** What passes through nvcc's own shell unchanged. */
  static final Pattern PLAIN = Pattern.compile("[\\p{L}\\w/.:=+@~%-]+");

  private static final Pattern TARGET =
      Pattern.compile(
          "(?<!\\S)(-arch|--gpu-architecture|-gencode|--generate-code|-code|--gpu-code)[= ](\\S+)");
  private static final Pattern ARCHITECTURE =
      Pattern.compile("(?:^|arch=)(?:sm|compute)_(\\d+[af]?)");
  private static final Pattern OPTIONS_FILES =
      Pattern.compile("(?<!\\S)(?:-optf|--options-file)[= ](\\S+)");

  private NvccFlags() {}

  static List<String> of(CudaPlan plan) {
    String flags = joined(plan);
    Set<String> named = new TreeSet<>();
    for (Matcher target = TARGET.matcher(flags); target.find(); ) {
      Matcher architecture = ARCHITECTURE.matcher(target.group(2));
      if (!Set.of("-code", "--gpu-code").contains(target.group(1)) && architecture.find()) {
        named.add(architecture.group(1));
      }
    }
    String own = plan.arch().substring(plan.arch().indexOf('_') + 1);
    if (named.size() > 1 && !named.contains(own)) {
      throw plan.nvccFlags()
          .get(0)
          .mistake(
              "these flags name several architectures; choose the one to check, as in `arch: sm_%s`"
                  .formatted(named.iterator().next()));
    }
    List<String> words = new ArrayList<>();
    words.add(
        "-gencode=arch=compute_%1$s,code=compute_%1$s"
            .formatted(named.size() == 1 ? named.iterator().next() : own));
    Stream.of(TARGET.matcher(flags).replaceAll("").split(" ", -1))
        .filter(word -> !word.isEmpty())
        .forEach(words::add);
    return words;
  }

  /** The files from which nvcc reads more flags. */
  static List<String> optionsFiles(CudaPlan plan) {
    return OPTIONS_FILES
        .matcher(joined(plan))
        .results()
        .flatMap(files -> Stream.of(files.group(1).split(",", -1)))
        .toList();
  }

  private static String joined(CudaPlan plan) {
    return String.join(" ", plan.nvccFlags().stream().flatMap(NvccFlags::words).toList());
  }

  private static Stream<String> words(Given flags) {
    List<String> words = List.of(flags.text().split("\\s+", -1));
    if (!words.stream().allMatch(NvccFlags::isPlain)) {
      throw flags.mistake(
          "nvcc would hand `%s` to a shell; put macros in `params`, and folders in `include`"
              .formatted(flags.text()));
    }
    return words.stream();
  }

  /** A list such as {@code code=[sm_90,compute_90]} is never handed on. */
  private static boolean isPlain(String word) {
    return PLAIN.matcher(word.replaceFirst(",code=\\[[\\w,]+]$", "").replace(',', '.')).matches()
        && (!word.contains("[") || word.matches("(-gencode=|--generate-code=)?arch=.*"));
  }
}
