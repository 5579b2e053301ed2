package dev.fenceline.testkit;

import dev.fenceline.check.Finding;
import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Result;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.Editor;
import dev.fenceline.internal.program.edit.Mutations;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Costs;
import dev.fenceline.internal.verify.JavaKernel;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.internal.verify.Resizer;
import dev.fenceline.internal.verify.Sampler;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Shape;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A kernel with its settings, and assertions on it. Immutable: each setting returns a changed copy.
 *
 * <pre>{@code
 * Trial.of(kernel).shape(Shape.of(3, 1, 2)).set("variant", "repaired").assertPasses();
 * }</pre>
 *
 * <p>A failed assertion throws an {@link AssertionError} with the full report and how to replay it.
 * An inconclusive search fails every assertion. A wrong setting, or a kernel that breaks a rule of
 * the builder, gives an {@link IllegalArgumentException}.
 */
public final class Trial {
  /** A class of its own, so that jqwik does not shrink a real failure into a time-out. */
  private static final class Inconclusive extends AssertionError {
    Inconclusive(String message) {
      super(message);
    }
  }

  private final Kernel kernel;
  private final Settings settings;
  private final Options options;
  private final List<Edit> edits;
  private final Replay replay;

  private Trial(
      Kernel kernel, Settings settings, Options options, List<Edit> edits, Replay replay) {
    this.kernel = kernel;
    this.settings = settings;
    this.options = options;
    this.edits = edits;
    this.replay = replay;
  }

  /** Returns a trial at the kernel's own shape and params, under the PTX model. */
  public static Trial of(Kernel kernel) {
    return new Trial(
        Objects.requireNonNull(kernel), Settings.NONE, Options.DEFAULT, List.of(), Replay.NONE);
  }

  /** Sets the nodes, GPUs, blocks, threads and repeats. */
  public Trial shape(Shape shape) {
    Settings changed =
        settings
            .withShape("nodes", shape.nodes())
            .withShape("gpus", shape.gpus())
            .withShape("blocks", shape.blocks())
            .withShape("threads", shape.threads())
            .withShape("repeat", shape.repeat());
    return new Trial(kernel, changed, options, edits, replay.shape(shape));
  }

  /** Sets a param, or a size such as {@code gpus} or {@code sms}, as {@code --set} does. */
  public Trial set(String key, Object value) {
    String text = value instanceof Enum<?> constant ? constant.name() : value.toString();
    boolean isSize = Settings.SHAPE_KEYS.stream().anyMatch(key::equalsIgnoreCase);
    Settings changed =
        isSize ? settings.withShape(key, size(key, text)) : settings.withParam(key, text);
    return new Trial(kernel, changed, options, edits, replay.call("set", key, text));
  }

  private static int size(String key, String text) {
    try {
      return Integer.parseInt(text);
    } catch (NumberFormatException e) {
      throw new BadInputException("`" + key + "` must be a whole number, not `" + text + "`");
    }
  }

  /** Grants a hardware assumption, named as on the command line. */
  public Trial assume(String name) {
    List<String> granted =
        Stream.concat(options.assumptions().stream(), Stream.of(name)).distinct().toList();
    return with(
        options(granted, options.bound(), options.strict(), options.enough()),
        replay.call("assume", name));
  }

  /** Withdraws the readings of the fabric rules that only NCCL's own code gives evidence for. */
  public Trial strict() {
    return with(
        options(options.assumptions(), options.bound(), true, options.enough()),
        replay.call("strict"));
  }

  /** Sets how often a loop that is no wait may repeat on a contested read; by default 3. */
  public Trial bound(int bound) {
    if (bound < 1) {
      throw new BadInputException("the loop bound must be at least 1, not " + bound);
    }
    return with(
        options(options.assumptions(), bound, options.strict(), options.enough()),
        replay.call("bound", bound));
  }

  /** Sets the time after which one search is inconclusive; by default 60 seconds. */
  public Trial timeout(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw new BadInputException("the timeout must be positive, not " + timeout);
    }
    return with(options.withTimeout(timeout), replay.call("timeout", timeout));
  }

  /**
   * Returns a trial for each single edit that weakens this one: an order or a scope one step down,
   * or a fence or a barrier dropped. List them at a small shape; each can then be given any other.
   */
  public List<Trial> mutants() {
    if (!edits.isEmpty()) {
      throw new BadInputException("this trial is a mutant already: " + mutation());
    }
    return Mutations.of(program()).stream()
        .map(
            edit ->
                new Trial(
                    kernel, settings, options, List.of(edit), replay.call("mutant", edit.text())))
        .toList();
  }

  /** Returns the mutant whose {@link #mutation} is the given text. */
  public Trial mutant(String mutation) {
    List<Trial> all = mutants();
    return all.stream()
        .filter(mutant -> mutant.mutation().equals(mutation))
        .findFirst()
        .orElseThrow(
            () ->
                new BadInputException(
                    "no mutant is `"
                        + mutation
                        + "`; there are: "
                        + all.stream().map(Trial::mutation).collect(Collectors.joining("; "))));
  }

  /**
   * Returns a mutant's edit, such as {@code change st.release.sys to st.relaxed.sys at
   * Ring.java:21}; empty for any other trial.
   */
  public String mutation() {
    return edits.isEmpty() ? "" : edits.get(0).text();
  }

  /** Explores every execution, until one fails. */
  public Result check() {
    return Verifier.check(program(), options.withResizer(resizer()));
  }

  /** Returns the verdict of {@link #check}, without the work of explaining it. */
  public Verdict verdict() {
    return QuickCheck.of(program(), options).verdict();
  }

  /** Asserts that no execution has a race, a wrong value, a hang or a misuse. */
  public void assertPasses() {
    Result result = check();
    require(result.verdict() == Verdict.PASS, "expected a pass", result, "assertPasses()", "check");
  }

  /** Asserts that some execution fails, and that each given kind of failure occurs. */
  public void assertFails(FindingKind... kinds) {
    if (kinds.length == 0 && verdict() == Verdict.FAIL) {
      return;
    }
    Predicate<List<? extends Finding>> enough =
        found ->
            !found.isEmpty()
                && found.stream().map(Finding::kind).toList().containsAll(List.of(kinds));
    Result result =
        Verifier.check(
            program(),
            options(options.assumptions(), options.bound(), options.strict(), enough::test));
    String wanted = Stream.of(kinds).map(FindingKind::name).collect(Collectors.joining(", "));
    require(
        enough.test(result.findings()),
        "expected " + (kinds.length == 0 ? "a failure" : wanted),
        result,
        "assertFails(" + wanted + ")",
        "check --all");
  }

  /**
   * Asserts that no simulated run fails, for shapes too large to check. The first run has realistic
   * timing, and the others hunt for bugs. This proves nothing about other runs.
   */
  public void assertRunsPass(long seed, int runs) {
    if (runs < 1) {
      throw new BadInputException("there must be at least 1 run, not " + runs);
    }
    Result result = new Sampler(program(), options, Costs.DEFAULT).runMany(seed, runs, 1).report();
    require(
        result.verdict() == Verdict.PASS,
        "expected every run to pass",
        result,
        "assertRunsPass(" + seed + "L, " + runs + ")",
        "simulate --seed " + seed + " --runs " + runs);
  }

  private void require(
      boolean met, String expected, Result result, String assertion, String command) {
    if (met) {
      return;
    }
    String message =
        expected
            + " of "
            + this
            + "\n\n"
            + result.text()
            + "\nReplay in a test:\n  "
            + replay.java(assertion)
            + (edits.isEmpty()
                ? "\nor on the command line:\n  " + Replay.shell(command, kernel, settings, options)
                : "")
            + "\n";
    throw result.verdict() == Verdict.INCONCLUSIVE
        ? new Inconclusive(message)
        : new AssertionError(message);
  }

  private Program program() {
    Program program = Stager.stage(kernel, settings);
    // Such a mutant would survive for the wrong reason.
    if (!edits.isEmpty() && !Editor.changes(program, edits.get(0))) {
      throw new BadInputException("with these settings no thread runs the mutated line: " + this);
    }
    return Editor.apply(program, edits);
  }

  private Resizer resizer() {
    return new JavaKernel(kernel, settings).andThen(program -> Editor.apply(program, edits));
  }

  private Options options(
      List<String> assumptions, int bound, boolean strict, Predicate<List<Diagnosis>> enough) {
    return options
        .withAssumptions(assumptions)
        .withBound(bound)
        .withEnough(enough)
        .withStrict(strict);
  }

  private Trial with(Options changed, Replay longer) {
    return new Trial(kernel, settings, changed, edits, longer);
  }

  /** Returns the kernel's name, with the settings and the mutation. */
  @Override
  public String toString() {
    String set = String.join(" ", Replay.assignments(settings));
    return kernel.name()
        + (set.isEmpty() ? "" : " (" + set + ")")
        + (edits.isEmpty() ? "" : ", mutated: " + mutation());
  }
}
