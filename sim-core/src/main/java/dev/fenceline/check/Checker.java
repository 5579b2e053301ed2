package dev.fenceline.check;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.JavaKernel;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Kernel;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Explores every execution of a kernel. Immutable: each setting returns a changed copy.
 *
 * <pre>{@code
 * Result result = Checker.create().gpus(3).repeat(3).param("variant", "upstream").check(kernel);
 * }</pre>
 */
public final class Checker {
  private final Settings settings;
  private final Search search;

  private record Search(
      MemoryModel model,
      List<String> assumptions,
      Duration timeout,
      int bound,
      boolean all,
      boolean strict) {}

  private Checker(Settings settings, Search search) {
    this.settings = settings;
    this.search = search;
  }

  /** Returns a checker with the kernel's own shape and params, the PTX model and no assumption. */
  public static Checker create() {
    Options defaults = Options.DEFAULT;
    return new Checker(
        Settings.NONE,
        new Search(
            defaults.model(), List.of(), defaults.timeout(), defaults.bound(), false, false));
  }

  /** Sets the number of GPUs on all nodes together. */
  public Checker gpus(int gpus) {
    return new Checker(settings.withShape("gpus", gpus), search);
  }

  /** Sets the number of nodes, which must divide that of GPUs. */
  public Checker nodes(int nodes) {
    return new Checker(settings.withShape("nodes", nodes), search);
  }

  /** Sets the number of blocks in a launch on one GPU. */
  public Checker blocks(int blocks) {
    return new Checker(settings.withShape("blocks", blocks), search);
  }

  /** Sets the number of threads in a block. */
  public Checker threads(int threads) {
    return new Checker(settings.withShape("threads", threads), search);
  }

  /** Sets how many times the launches run. */
  public Checker repeat(int repeat) {
    return new Checker(settings.withShape("repeat", repeat), search);
  }

  /**
   * Sets the number of SMs on each GPU; by default an H100's 132. A block keeps its SM until it
   * exits, and those that do not fit start in every possible order.
   */
  public Checker sms(int sms) {
    return new Checker(settings.withShape("sms", sms), search);
  }

  /**
   * Sets how many blocks can be resident on one SM: by default what an H100 holds of their size, or
   * 1 if {@link #sms} is set.
   */
  public Checker blocksPerSm(int blocks) {
    return new Checker(settings.withShape("blocksPerSm", blocks), search);
  }

  /** Sets one of the kernel's params to a string, number, boolean or enum constant. */
  public Checker param(String name, Object value) {
    return new Checker(settings.withParam(name, value.toString()), search);
  }

  /** Sets the memory model. */
  public Checker model(MemoryModel model) {
    return with(
        new Search(
            model, search.assumptions, search.timeout, search.bound, search.all, search.strict));
  }

  /** Grants further hardware assumptions, named as on the command line. */
  public Checker assume(String... names) {
    List<String> granted =
        Stream.concat(search.assumptions.stream(), Stream.of(names)).distinct().toList();
    return with(
        new Search(search.model, granted, search.timeout, search.bound, search.all, search.strict));
  }

  /** Sets the time after which a check ends as inconclusive; by default 60 seconds. */
  public Checker timeout(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw new BadInputException("the timeout must be positive, not " + timeout);
    }
    return with(
        new Search(
            search.model, search.assumptions, timeout, search.bound, search.all, search.strict));
  }

  /** Sets how often a loop that is no wait may repeat on a contested read; by default 3. */
  public Checker bound(int bound) {
    if (bound < 1) {
      throw new BadInputException("the loop bound must be at least 1, not " + bound);
    }
    return with(
        new Search(
            search.model, search.assumptions, search.timeout, bound, search.all, search.strict));
  }

  /** Goes on after the first failing execution, and reports each distinct finding once. */
  public Checker allFindings() {
    return with(
        new Search(
            search.model, search.assumptions, search.timeout, search.bound, true, search.strict));
  }

  /** Withdraws the readings of the fabric rules that only NCCL's own code gives evidence for. */
  public Checker strict() {
    return with(
        new Search(
            search.model, search.assumptions, search.timeout, search.bound, search.all, true));
  }

  /**
   * Checks a kernel. A bug in the protocol is a finding in the result, never an exception.
   *
   * @throws IllegalArgumentException if a setting is wrong, or the kernel throws or breaks a rule
   *     of the builder
   */
  public Result check(Kernel kernel) {
    return Verifier.check(
        Stager.stage(kernel, settings),
        Options.DEFAULT
            .withModel(search.model)
            .withAssumptions(search.assumptions)
            .withTimeout(search.timeout)
            .withBound(search.bound)
            .withEnough(search.all ? Options.ALL_FAILURES : Options.FIRST_FAILURE)
            .withStrict(search.strict)
            .withResizer(new JavaKernel(kernel, settings))
            .at(
                new Parallelism(
                    Runtime.getRuntime().availableProcessors(), Parallelism.ALONE.progress())));
  }

  private Checker with(Search changed) {
    return new Checker(settings, changed);
  }
}
