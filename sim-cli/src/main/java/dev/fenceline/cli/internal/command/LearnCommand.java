package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.input.Inputs;
import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.lesson.Lesson;
import dev.fenceline.cli.internal.lesson.Prediction;
import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.cli.internal.result.Format;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.result.Printer;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.report.text.TerminalPage;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline learn}. */
@Command(name = "learn", description = "Take a lesson: predict, see why, and mend a kernel.")
final class LearnCommand implements Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "N",
      description = "The lesson's number; without it, list them.")
  @Nullable String number;

  @Option(
      names = "--predict",
      paramLabel = "ANSWER",
      description = "Your prediction, instead of being asked for it.")
  @Nullable String predicted;

  @Option(names = "--solution", description = "Show how to mend the lesson's kernel.")
  boolean solution;

  @Option(
      names = "--into",
      paramLabel = "FOLDER",
      description = "Where the lesson's files go (default fenceline-lessons).")
  String into = "fenceline-lessons";

  @Mixin ReportOption report = new ReportOption();

  @Override
  public ExitCode run(Console console) {
    List<Lesson> lessons = Lesson.all();
    if (number == null) {
      if (predicted != null || solution || report.isGiven()) {
        throw new BadInputException("fenceline learn: name a lesson, as in `fenceline learn 1`");
      }
      lessons.forEach(
          lesson ->
              console
                  .out()
                  .print(String.format(Locale.ROOT, "%2d  %s\n", lesson.number(), lesson.title())));
      console.out().print("\nTo start: fenceline learn 1\n");
      return ExitCode.OK;
    }
    Lesson lesson =
        lessons.get(Given.in("fenceline learn", number).count("lesson", lessons.size()) - 1);
    if (solution) {
      console
          .out()
          .print(lesson.sourceOf(Lesson.EXERCISE) + ":\n" + prose(lesson.section("Solution")));
      return ExitCode.OK;
    }
    return teach(console, lesson, lessons.size());
  }

  private ExitCode teach(Console console, Lesson lesson, int lessons) {
    PrintWriter out = console.out();
    String source = lesson.sourceOf(Lesson.PREDICT);
    List<Prediction> choices = Prediction.choices(source.endsWith(".litmus"));
    Optional<Prediction> given =
        Optional.ofNullable(predicted)
            .map(
                text ->
                    Prediction.read(text, choices)
                        .orElseThrow(
                            () ->
                                new BadInputException(
                                    "--predict " + text + ": " + answerWith(choices))));
    report.requireSafe(List.of());
    Path folder = FileNames.path(into).resolve(lesson.folder());
    lesson.copyTo(folder, false);

    out.print(
        "Lesson "
            + lesson.number()
            + " of "
            + lessons
            + ": "
            + lesson.title()
            + "\n\n"
            + prose(lesson.introduction()));
    out.print("\n" + numbered(lesson.file(source)) + "\n" + prose(lesson.section("Predict")));
    choices.forEach(
        choice ->
            out.print(
                String.format(Locale.ROOT, "  %-10s %s\n", Words.of(choice), choice.meaning())));
    Optional<Prediction> prediction = given.or(() -> ask(console, choices));
    if (console.interrupted().getAsBoolean()) {
      return ExitCode.INCONCLUSIVE;
    }

    Outcome outcome = check(lesson, console);
    if (!(outcome instanceof Outcome.Judged judged) || outcome.exitCode() != ExitCode.OK) {
      Printer printer = Format.TEXT.printer(out, console.err(), 1);
      printer.print(outcome);
      return outcome.exitCode();
    }
    String truth =
        Words.list(
            choices.stream()
                .filter(choice -> choice.isTrueOf(judged.report()))
                .map(Words::of)
                .toList(),
            choices.size());
    out.print("\n" + judged.text() + "\n");
    out.print(
        prediction
                .map(
                    choice ->
                        choice.isTrueOf(judged.report())
                            ? "You were right. "
                            : "You predicted " + Words.of(choice) + ". ")
                .orElse("")
            + "The answer: "
            + truth
            + ".\n\n");
    out.print(prose(lesson.section("Why")) + "\n" + prose("Your turn. " + lesson.section("Mend")));
    out.print("  Edit:      " + folder.resolve(lesson.sourceOf(Lesson.EXERCISE)) + "\n");
    out.print(
        "  Check:     fenceline check " + ShellWords.quote(folder.resolve(Lesson.EXERCISE)) + "\n");
    out.print("  Solution:  fenceline learn " + lesson.number() + " --solution\n");
    if (lesson.number() < lessons) {
      out.print("  Next:      fenceline learn " + (lesson.number() + 1) + "\n");
    }
    out.flush();
    report.save(console.err());
    return ExitCode.OK;
  }

  private static Optional<Prediction> ask(Console console, List<Prediction> choices) {
    while (true) {
      console.out().print("Your prediction (or Enter to skip): ");
      console.out().flush();
      Optional<String> line = console.lines().get();
      if (line.isEmpty()) {
        console.out().print("none. Without a terminal, give one with --predict.\n");
      }
      Optional<Prediction> choice = line.flatMap(text -> Prediction.read(text, choices));
      if (choice.isPresent() || line.orElse("").isBlank()) {
        return choice;
      }
      console.out().print("Please " + answerWith(choices) + ".\n");
    }
  }

  private static String answerWith(List<Prediction> choices) {
    return "answer with one of " + String.join(", ", choices.stream().map(Words::of).toList());
  }

  /** Checks a fresh copy, since the learner's own may be mended by now. */
  private Outcome check(Lesson lesson, Console console) {
    try {
      Path scratch = Files.createTempDirectory("fenceline-lesson");
      try {
        lesson.copyTo(scratch, true);
        Input.Ready copy =
            (Input.Ready) Inputs.named(List.of(scratch.resolve(Lesson.PREDICT).toString())).get(0);
        Input input =
            new Input.Ready("lesson " + lesson.number(), copy.paths(), copy.scenario(), false);
        Outcome outcome =
            InputChecker.withDefaults(CheckCommand.engine(true, 1), console.interrupted())
                .check(input);
        report.add(outcome, input.paths());
        return outcome;
      } finally {
        for (String name : lesson.files()) {
          Files.deleteIfExists(scratch.resolve(name));
        }
        Files.delete(scratch);
      }
    } catch (IOException e) {
      throw new UnavailableException(
          "fenceline learn: cannot use the folder for temporary files: " + FileNames.reason(e));
    }
  }

  /** With line numbers, since reports name lines, and without a kernel's imports. */
  private static String numbered(String source) {
    List<String> lines = source.lines().toList();
    return IntStream.range(0, lines.size())
        .dropWhile(at -> lines.get(at).isEmpty() || lines.get(at).startsWith("import "))
        .mapToObj(
            at ->
                String.format(Locale.ROOT, "%4d  %s", at + 1, lines.get(at)).stripTrailing() + "\n")
        .collect(Collectors.joining());
  }

  /** Markdown's paragraphs and code blocks, for a terminal. */
  private static String prose(String markdown) {
    TerminalPage page = new TerminalPage();
    String[] parts = markdown.split("(?m)^```.*$", -1);
    for (int at = 0; at < parts.length; at++) {
      if (at % 2 == 1) {
        parts[at].lines().forEach(line -> page.line(2, line));
        page.blank();
      } else if (!parts[at].isBlank()) {
        page.wrap(0, parts[at].replace('\n', ' '));
      }
    }
    return page.toString();
  }
}
