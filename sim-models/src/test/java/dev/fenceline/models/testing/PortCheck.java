package dev.fenceline.models.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.Editor;
import dev.fenceline.internal.program.edit.Line;
import dev.fenceline.internal.program.edit.Mutations;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Kernel;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks a port under both memory models, perhaps weakened, and looks into its instructions. */
public record PortCheck(
    Kernel kernel, Settings settings, List<Weakening> edits, List<String> assumptions) {
  public static PortCheck of(Kernel kernel) {
    return new PortCheck(kernel, Settings.NONE, List.of(), List.of());
  }

  /** Sets a key of the shape or a param, as {@code --set} does. */
  public PortCheck set(String key, Object value) {
    Settings changed =
        Settings.SHAPE_KEYS.contains(key)
            ? settings.withShape(key, (Integer) value)
            : settings.withParam(key, value.toString());
    return new PortCheck(kernel, changed, edits, assumptions);
  }

  public PortCheck edit(Weakening edit) {
    return new PortCheck(
        kernel, settings, Stream.concat(edits.stream(), Stream.of(edit)).toList(), assumptions);
  }

  public PortCheck assume(String... names) {
    return new PortCheck(kernel, settings, edits, List.of(names));
  }

  public Program program() {
    Program program = Stager.stage(kernel, settings);
    for (Weakening edit : edits) {
      List<Edit> picked = edit.among(Mutations.uses(program, Line::new));
      Program before = program;
      // A mutant that changes nothing would survive for the wrong reason.
      assertThat(picked).isNotEmpty().allMatch(one -> Editor.changes(before, one));
      program = Editor.apply(program, picked);
    }
    return program;
  }

  /** Every instruction of every thread. */
  public Stream<Instruction> instructions() {
    return program().launches().stream()
        .flatMap(launch -> launch.blocks().stream())
        .flatMap(block -> block.threads().stream())
        .flatMap(code -> code.instructions().stream());
  }

  /** How many assertions, over all threads, have each message. */
  public Map<String, Long> checksByMessage() {
    return instructions()
        .filter(Instruction.Check.class::isInstance)
        .map(Instruction.Check.class::cast)
        .collect(Collectors.groupingBy(Instruction.Check::message, Collectors.counting()));
  }

  public void passes() {
    passesUnder(MemoryModel.PTX);
  }

  /** Asserts that each kind is found, and that the fault is there without weak memory too. */
  public Report failsOnAnyMachine(FindingKind... kinds) {
    finds(MemoryModel.SC, kinds);
    return finds(MemoryModel.PTX, kinds);
  }

  /** Asserts that each kind is found, and that nothing is under sequential consistency. */
  public Report failsOnlyWithWeakMemory(FindingKind... kinds) {
    passesUnder(MemoryModel.SC);
    return finds(MemoryModel.PTX, kinds);
  }

  /** Every finding of a search that goes on to the end. */
  public List<Diagnosis> allFindings() {
    Report report = check(MemoryModel.PTX, found -> false);
    assertThat(report.coverage()).as(report::text).isEqualTo(Report.Coverage.EXHAUSTIVE);
    return report.findings();
  }

  private void passesUnder(MemoryModel model) {
    Report report = check(model, Options.FIRST_FAILURE);
    assertThat(report.verdict()).as(report::text).isEqualTo(Verdict.PASS);
  }

  private Report finds(MemoryModel model, FindingKind... kinds) {
    Report report = check(model, found -> kindsOf(found).containsAll(List.of(kinds)));
    assertThat(kindsOf(report.findings())).as(report::text).contains(kinds);
    return report;
  }

  private static List<FindingKind> kindsOf(List<Diagnosis> findings) {
    return findings.stream().map(Diagnosis::kind).toList();
  }

  private Report check(MemoryModel model, Predicate<List<Diagnosis>> enough) {

    return Verifier.check(
        program(),
        Options.DEFAULT.withModel(model).withAssumptions(assumptions).withEnough(enough));
  }
}
