package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import dev.fenceline.cli.internal.input.Programs;
import dev.fenceline.cli.internal.scenario.ScenarioReader;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A damaged module or scenario is a program or a mistake, and never our own fault. */
class MangledFilesTest {
  private static final Path EXAMPLES = Call.ROOT.resolve("scenarios/cuda");
  private static final List<String> NAMES =
      List.of("exchange", "all-reduce", "multicast", "fabric");
  private static final int TRIES = Boolean.getBoolean("fenceline.thorough") ? 4000 : 120;
  private static final Pattern WORD = Pattern.compile("[%$\\w]+");
  private static final List<String> JUNK =
      List.of(
          "{",
          "}",
          "[",
          "]",
          "(",
          ")",
          ";",
          ":",
          ",",
          ".",
          "@",
          "!",
          "|",
          "-",
          "*",
          "\"",
          "\n",
          " ",
          "0",
          "_",
          "é",
          "\0",
          "99999999999",
          "-1",
          "v4.",
          "b128",
          "pred",
          "f16x2");

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"ptx", "yaml"})
  void isAProgramOrAMistake(String damaged) throws IOException {
    Random random = new Random(1);
    int programs = 0;
    for (int i = 0; i < TRIES; i++) {
      String name = NAMES.get(random.nextInt(NAMES.size()));
      for (String extension : List.of("ptx", "yaml")) {
        String text =
            Files.readString(EXAMPLES.resolve(name + "." + extension)).replaceAll("#.*", "");
        Files.write(
            folder.resolve(name + "." + extension),
            (extension.equals(damaged) ? mangle(text, random) : text)
                .getBytes(StandardCharsets.UTF_8));
      }
      try {
        Programs.run(
            ScenarioReader.read(folder.resolve(name + ".yaml")), MangledFilesTest::searchBriefly);
        programs++;
      } catch (BadInputException mistake) {
        assertThat(mistake).hasMessageMatching("(?s).*\\.(ptx|yaml|cu):\\d+(:\\d+)?: .+");
      }
    }
    assertThat(programs).isBetween(TRIES / 50, TRIES / 2);
  }

  private static Report searchBriefly(Program program) {
    int[] polls = {0};
    return Verifier.check(
        program, Options.DEFAULT.withBound(1).withCancelled(() -> polls[0]++ > 20));
  }

  private static String mangle(String original, Random random) {
    StringBuilder text = new StringBuilder(original);
    for (int edits = 1 + random.nextInt(2); edits > 0; edits--) {
      var words = WORD.matcher(text).results().toList();
      if (words.isEmpty()) {
        break;
      }
      var word = words.get(random.nextInt(words.size()));
      var other = words.get(random.nextInt(words.size()));
      String junk = JUNK.get(random.nextInt(JUNK.size()));
      switch (random.nextInt(8)) {
        case 0 -> text.setLength(random.nextInt(text.length()));
        case 1 ->
            text.delete(
                text.lastIndexOf("\n", word.start()) + 1,
                Math.max(word.end(), text.indexOf("\n", word.start())));
        case 2 -> text.insert(word.start(), junk);
        case 3 -> text.replace(word.start(), word.end(), junk);
        case 4 -> text.replace(word.start(), word.end(), other.group());
        default -> {
          var alike =
              words.stream()
                  .filter(each -> each.group().charAt(0) == word.group().charAt(0))
                  .toList();
          text.replace(word.start(), word.end(), alike.get(random.nextInt(alike.size())).group());
        }
      }
    }
    return text.toString();
  }
}
