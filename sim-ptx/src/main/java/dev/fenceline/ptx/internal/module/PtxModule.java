package dev.fenceline.ptx.internal.module;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Cancellation;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a PTX file defines, by name and in the order written. */
public record PtxModule(
    String file, Map<String, Routine> routines, Map<String, Declaration> variables) {
  /** A name that is not followed by a call's arguments. */
  private static final Pattern OPERAND =
      Pattern.compile("(?<![\\w$%.])[a-zA-Z_$%][\\w$.]*+(?!\\s*+,\\s*+\\()");

  /**
   * Reads a module.
   *
   * @param file as errors should show it
   * @throws BadInputException at the first mistake outside the bodies and initial values
   */
  public static PtxModule read(String file, String text) {
    return new ModuleReader(file).read(text);
  }

  /** The instructions of each routine whose text has a match; the others stay unparsed. */
  public Stream<Statement.Operation> operationsNear(Pattern word) {
    return operationsOf(text -> word.matcher(text).find());
  }

  /** The instructions of each routine that may name a function other than to call it. */
  public Stream<Statement.Operation> operationsNearAddressOfFunction() {
    return operationsOf(
        text ->
            OPERAND
                .matcher(text)
                .results()
                .map(name -> routines.get(name.group()))
                .anyMatch(named -> named != null && !named.isKernel()));
  }

  private Stream<Statement.Operation> operationsOf(Predicate<CharSequence> wanted) {
    return routines.values().stream()
        .filter(
            routine -> {
              Cancellation.check();
              return wanted.test(routine.text().get());
            })
        .flatMap(routine -> routine.body().operations());
  }

  public List<Routine> kernels() {
    return routines.values().stream().filter(Routine::isKernel).toList();
  }

  /** The kernels that a name can mean: as in the PTX, or as in the source. */
  public List<Routine> kernelsNamed(String name) {
    List<Routine> exact = kernels().stream().filter(kernel -> kernel.name().equals(name)).toList();
    return exact.isEmpty()
        ? kernels().stream().filter(kernel -> SourceName.of(kernel.name()).matches(name)).toList()
        : exact;
  }
}
