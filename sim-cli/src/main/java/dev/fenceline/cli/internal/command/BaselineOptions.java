package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.baseline.Baseline;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Words;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --baseline} and {@code --write-baseline} options. */
final class BaselineOptions {
  private static final int MOST_LISTED = 20;

  @Option(
      names = "--baseline",
      paramLabel = "FILE",
      description = "Accept the findings in this file, and fail only on others; ignores `expect`.")
  @Nullable Path read;

  @Option(
      names = "--write-baseline",
      paramLabel = "FILE",
      description = "Record every finding there, and keep the reasons that the file has.")
  @Nullable Path written;

  private Optional<Baseline> baseline = Optional.empty();

  Optional<Path> file() {
    return Optional.ofNullable(read == null ? written : read);
  }

  /** A baseline named {@code .json} may lie in a folder that is checked, and is no scenario. */
  List<Input> without(List<Input> inputs) {
    Optional<Path> own = file().map(FileNames::canonical);
    return inputs.stream()
        .filter(
            input ->
                own.isEmpty()
                    || !(input instanceof Input.Unreadable)
                    || input.paths().stream()
                        .map(FileNames::canonical)
                        .noneMatch(own.get()::equals))
        .toList();
  }

  void requireApart(@Nullable Path witness, ReportOption report) {
    report.requireApart("--write-baseline", written);
    if (written != null
        && witness != null
        && FileNames.canonical(written).equals(FileNames.canonical(witness))) {
      throw new BadInputException(
          "--write-baseline and --witness both name " + written + "; give each a file of its own");
    }
  }

  /** Reads the file, before any time is spent on the inputs; those are all that the call names. */
  Optional<Baseline> open(List<Input> named, boolean sharded) {
    if (written != null && (read != null || sharded)) {
      throw new BadInputException(
          "--write-baseline records all that is found, so it does not go with "
              + (sharded ? "--shard" : "--baseline"));
    }
    List<Path> sources =
        named.stream().flatMap(input -> input.paths().stream()).distinct().toList();
    baseline =
        file()
            .map(
                file ->
                    read == null
                        ? Baseline.recording(file, sources)
                        : Baseline.read(file, sources));
    return baseline;
  }

  /**
   * Writes the file, or says which of its entries did not occur.
   *
   * @param unchecked the inputs that were excluded or skipped
   * @param exhaustive whether a pass of every job shows that such an entry is gone
   */
  void finish(ExitCode code, Collection<Input> unchecked, boolean exhaustive, PrintWriter err) {
    if (baseline.isEmpty()) {
      return;
    }
    String name = Printable.line(file().orElseThrow().toString());
    unchecked.forEach(input -> baseline.get().leaveOut(input.paths()));
    List<String> unmet = baseline.get().stale();
    boolean complete = exhaustive && code == ExitCode.OK;
    if (written != null && (code == ExitCode.BAD_INPUT || code == ExitCode.FAULT)) {
      err.println("An input could not be checked, so " + name + " was not written.");
      return;
    } else if (written != null) {
      err.println(
          "Recorded %s in %s.%s"
              .formatted(
                  Words.count(baseline.get().write(complete), "finding"),
                  name,
                  code == ExitCode.OK ? "" : " Even so this check does not pass."));
    }
    if (complete && !unmet.isEmpty()) {
      err.println(
          "%s: %s in these inputs%s:"
              .formatted(
                  name,
                  unmet.size() == 1
                      ? "1 stale entry no longer occurs"
                      : unmet.size() + " stale entries no longer occur",
                  written == null ? "; --write-baseline drops such entries" : ", and went"));
      unmet.stream().limit(MOST_LISTED).forEach(entry -> err.println("  " + Printable.line(entry)));
      if (unmet.size() > MOST_LISTED) {
        err.println("  ... and " + (unmet.size() - MOST_LISTED) + " more");
      }
    }
  }

  /** What a command that repeats a run needs of these. */
  List<String> asGiven() {
    return file().map(file -> List.of("--baseline", file.toString())).orElse(List.of());
  }
}
