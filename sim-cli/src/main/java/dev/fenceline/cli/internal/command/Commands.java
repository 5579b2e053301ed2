package dev.fenceline.cli.internal.command;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.cli.internal.io.Resources;
import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.internal.Suggestions;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** Parses a command line and runs its command. */
@Command(
    name = "fenceline",
    description = "Checks GPU synchronisation against every behaviour of the PTX memory model.",
    mixinStandardHelpOptions = true,
    versionProvider = Commands.Version.class,
    scope = ScopeType.INHERIT,
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    exitCodeListHeading = "%nExit codes (of several inputs, the first of 4, 2, 1, 3, 0):%n",
    exitCodeList = {
      "0:passed, or did what its `expect` says",
      "1:failed, or differed from its `expect`",
      "2:bad input or usage",
      "3:inconclusive",
      "4:something is not installed, or a fault in Fenceline"
    })
public final class Commands {
  private Commands() {}

  /** Returns the exit code. */
  public static int run(Console console, String... arguments) {
    ExitCode code;
    try {
      code = dispatch(console, arguments);
    } catch (RuntimeException | Error e) {
      Outcome.Refused refused = Outcome.Refused.of("fenceline", e);
      console.err().println(Printable.lines(refused.message()));
      code = refused.exitCode();
    }
    // This flushes too. Results that were lost must not look like a pass.
    if (console.out().checkError()) {
      console.err().println("fenceline: cannot write the results to standard output");
      code = ExitCode.FAULT;
    }
    console.err().flush();
    return code.number();
  }

  private static ExitCode dispatch(Console console, String[] arguments) {
    CommandLine root = new CommandLine(new Commands());
    // Picocli takes its time over each command, so it sees only the one that will run.
    List<Object> named =
        subcommands()
            .filter(command -> command instanceof InputsCommand && arguments.length > 0)
            .filter(
                command ->
                    command.getClass().getAnnotation(Command.class).name().equals(arguments[0]))
            .toList();
    (named.isEmpty() ? subcommands() : named.stream()).forEach(root::addSubcommand);
    root.setExpandAtFiles(false).setOut(console.out()).setErr(console.err());
    try {
      CommandLine.ParseResult parsed = root.parseArgs(arguments);
      if (CommandLine.printHelpIfRequested(parsed)) {
        return ExitCode.OK;
      }
      if (!parsed.hasSubcommand()) {
        root.usage(console.err());
        return ExitCode.BAD_INPUT;
      }
      return ((Subcommand) parsed.subcommand().commandSpec().userObject()).run(console);
    } catch (ParameterException e) {
      console.err().println(Printable.lines(usageMistake(e)));
      return ExitCode.BAD_INPUT;
    }
  }

  private static Stream<Object> subcommands() {
    return Stream.of(
        new CheckCommand(),
        new SimulateCommand(),
        new RunCommand(),
        new AdviseCommand(),
        new ReplayCommand(),
        new ListCommand(),
        new NewCommand(),
        new CompletionCommand(),
        new LearnCommand(),
        new CommandLine.HelpCommand());
  }

  private static String usageMistake(ParameterException mistake) {
    CommandSpec command = mistake.getCommandLine().getCommandSpec();
    String problem = requireNonNull(mistake.getMessage());
    String hint = "";
    if (mistake instanceof UnmatchedArgumentException unmatched
        && !unmatched.getUnmatched().isEmpty()) {
      String word = unmatched.getUnmatched().get(0);
      if (unmatched.isUnknownOption()) {
        problem = "unknown option `" + word + "`";
        hint = Suggestions.didYouMean(word.replaceFirst("=.*", ""), command.optionsMap().keySet());
      } else if (!command.subcommands().isEmpty()) {
        problem = "unknown command `" + word + "`";
        hint = Suggestions.didYouMean(word, command.subcommands().keySet());
      }
    }
    String name = command.qualifiedName();
    return name + ": " + problem + (hint.isEmpty() ? "; see `" + name + " --help`" : hint);
  }

  /** Not a lambda: one for a Picocli interface crashes Java 17 as it writes the class archive. */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"fenceline " + Resources.version()};
    }
  }
}
