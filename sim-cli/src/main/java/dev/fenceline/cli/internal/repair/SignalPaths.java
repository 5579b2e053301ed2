package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.JavaSpelling;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Mends each link that the explanation found broken on the way from one access to the other. */
final class SignalPaths {
  static final String BLOCK_BARRIER = "bar.sync 0";

  private static final int MOST_FORMS = 3;

  private final Symptom symptom;
  private final Fences fences;

  private SignalPaths(Symptom symptom) {
    this.symptom = symptom;
    fences = new Fences(symptom);
  }

  static Stream<Fix> fixes(Symptom symptom) {
    return new SignalPaths(symptom).fixes();
  }

  private Stream<Fix> fixes() {
    List<Need> needs = Need.of(symptom.defects(Defect.WeakOrder.class));
    List<List<Fix>> links = new ArrayList<>();
    needs.forEach(need -> links.add(forms(need)));
    symptom.defects(Defect.NoInstruction.class).forEach(defect -> links.add(forms(defect)));
    symptom.defects(Defect.NoBarrier.class).stream()
        .filter(defect -> !links.isEmpty() || !isBetweenTheAccesses(defect))
        .toList()
        .forEach(defect -> links.add(forms(defect)));
    if (links.isEmpty() || links.stream().anyMatch(List::isEmpty)) {
      return Stream.empty();
    }
    return IntStream.range(0, MOST_FORMS)
        .mapToObj(
            form ->
                links.stream()
                    .map(forms -> forms.get(Math.min(form, forms.size() - 1)))
                    .reduce(Fix.NONE, Fix::and));
  }

  /** That alone is the job of {@link MissingBarriers}, which knows more barriers. */
  private boolean isBetweenTheAccesses(Defect.NoBarrier defect) {
    List<Site> sites = symptom.accesses().map(Defect.Access::site).toList();
    return sites.contains(defect.after()) && sites.contains(defect.before());
  }

  private List<Fix> forms(Defect.NoBarrier defect) {
    return StatementPair.of(symptom.sources(), defect.after(), defect.before()).stream()
        .flatMap(
            pair ->
                MissingBarriers.barriersFor(pair.later(), symptom.sources())
                    .flatMap(
                        barrier ->
                            new BarrierPlacement(symptom.sources(), barrier, defect.why())
                                .between(pair)))
        .map(Fix::of)
        .toList();
  }

  private List<Fix> forms(Defect.NoInstruction defect) {
    List<Step> steps = new ArrayList<>();
    // A proxy fence serves best in the threads that wrote, before they meet the one that copies.
    if (!defect.after() && defect.ptx().startsWith("fence.proxy")) {
      symptom.pairs().stream()
          .limit(1)
          .flatMap(StatementPair::between)
          .filter(one -> Barrier.isOne(one, symptom.sources()))
          .limit(1)
          .forEach(
              barrier ->
                  steps.add(
                      Step.before(defect.why(), barrier, instruction(defect.ptx(), barrier))));
    }
    List<Statement> chain =
        defect.after() ? symptom.chain(defect.site()) : symptom.chainOfTest(defect.site());
    for (Statement statement : isAccessor(chain) ? chain.subList(1, chain.size()) : chain) {
      String code = instruction(defect.ptx(), statement);
      steps.add(
          defect.after()
              ? Step.after(defect.why(), statement, code)
              : Step.before(defect.why(), statement, code));
    }
    return steps.stream().map(Fix::of).toList();
  }

  /** An instruction as a statement of some file. */
  static String instruction(String ptx, Statement near) {
    if (ptx.equals(BLOCK_BARRIER)) {
      return Barrier.ofBlock(near).code();
    }
    return switch (near.file().language()) {
      case PTX -> ptx + ";";
      case JAVA -> Barrier.thread(near) + "." + JavaSpelling.call(ptx).orElse(ptx) + ";";
      default ->
          ptx.matches("fence\\.(sc|acq_rel)\\.\\w+")
              ? Fences.code(
                  Scope.valueOf(ptx.substring(ptx.lastIndexOf('.') + 1).toUpperCase(Locale.ROOT)))
              : "asm volatile(\"" + ptx + ";\" ::: \"memory\");";
    };
  }

  private List<Fix> forms(Need need) {
    List<Statement> chain =
        need.has().kind() == InstructionOrdering.Kind.LOAD
            ? symptom.chainOfTest(need.site())
            : symptom.chain(need.site());
    if (chain.isEmpty()) {
      return List.of();
    }
    Statement own = chain.get(0);
    if (own.file().language() == SourceFile.Language.JAVA) {
      return Qualifiers.inJava(need, own).map(Fix::of).stream().toList();
    }
    List<Fix> forms = new ArrayList<>();
    if (need.lacksOrder()) {
      Switches.flipped(need, chain).map(Fix::of).forEach(forms::add);
    }
    // Other callers of a shared helper may be right as they are.
    List<Statement> places = new ArrayList<>(chain);
    if (isAccessor(chain) && need.has().order().isStrong() && !need.lacksScope()) {
      Collections.swap(places, 0, 1);
    }
    Stream<Fix> spelt =
        places.stream().flatMap(statement -> spelt(need, statement, chain).stream());
    if (!need.has().order().isStrong()) {
      Stream.concat(
              Qualifiers.inPtx(need, own).map(Fix::of).stream(),
              plain(need, own).map(Fix::of).stream())
          .forEach(forms::add);
      return forms;
    }
    List<Fix> fenced =
        places.stream()
            .filter(statement -> need.acquire().isEmpty() || !statement.span().has("^return\\b"))
            .limit(1)
            .flatMap(statement -> fenced(need, statement, chain))
            .toList();
    boolean callerFences =
        !places.get(0).equals(own) && spelt(need, places.get(0), chain).isEmpty();
    (callerFences ? Stream.concat(fenced.stream(), spelt) : Stream.concat(spelt, fenced.stream()))
        .forEach(forms::add);
    return forms;
  }

  /**
   * A function of one access, with several callers, that says nothing of what the access is for.
   */
  private boolean isAccessor(List<Statement> chain) {
    if (chain.size() < 2 || chain.get(0).isInKernel()) {
      return false;
    }
    Statement helper = chain.get(0).function();
    boolean passesValue =
        helper.span().has("\\breturn\\b")
            || helper.signature().filter(found -> found.arguments().size() > 1).isPresent();
    long calls =
        symptom
            .sources()
            .functions()
            .filter(other -> !other.equals(helper))
            .mapToLong(other -> Invocation.in(other.span(), helper.name()).size())
            .sum();
    return passesValue
        && (calls > 1 || helper.name().matches("(?i).*(relaxed|volatile).*"))
        && helper.body().size() <= 3
        && helper.body().stream().allMatch(one -> one.is(Statement.Kind.SIMPLE));
  }

  /** The change of the order and the scope that a statement spells out. */
  private Optional<Fix> spelt(Need need, Statement statement, List<Statement> chain) {
    Optional<Step> ptx = Qualifiers.inPtx(need, statement);
    if (ptx.isPresent() || !need.lacksOrder()) {
      return ptx.or(() -> Qualifiers.scope(need, statement)).map(Fix::of);
    }
    return Qualifiers.order(need, statement, symptom.sources())
        .map(Fix::of)
        .flatMap(fix -> widened(need, chain).map(fix::and));
  }

  /** Nothing if the scope will do, and empty if the source does not show it. */
  private static Optional<Fix> widened(Need need, List<Statement> chain) {
    return need.lacksScope()
        ? chain.stream()
            .flatMap(statement -> Qualifiers.scope(need, statement).stream())
            .findFirst()
            .map(Fix::of)
        : Optional.of(Fix.NONE);
  }

  private Stream<Fix> fenced(Need need, Statement statement, List<Statement> chain) {
    Optional<Fix> widened = widened(need, chain);
    if (!need.lacksOrder()
        || widened.isEmpty()
        || statement.file().language() != SourceFile.Language.CUDA) {
      return Stream.empty();
    }
    Fix release =
        need.release().map(defect -> Fix.of(fences.release(defect, statement))).orElse(Fix.NONE);
    List<Fix> acquires =
        need.acquire()
            .map(defect -> fences.acquire(defect, statement).stream().map(Fix::of).toList())
            .orElse(List.of(Fix.NONE));
    Stream<Fix> alone =
        acquires.stream()
            .limit(
                need.release().isPresent()
                        && need.acquire().isPresent()
                        && fences.isFenced(need.site())
                    ? 1
                    : 0);
    return Stream.concat(alone, acquires.stream().map(release::and)).map(widened.get()::and);
  }

  private static Optional<Step> plain(Need need, Statement statement) {
    if (need.has().kind() == InstructionOrdering.Kind.STORE) {
      return AtomicReferences.store(need.why(), statement, need.order(), need.scope());
    }
    Span read =
        statement
            .span()
            .match(Expressions.ASSIGNMENT)
            .map(found -> found.span(3))
            .orElse(statement.head());
    return Expressions.memoryIn(read).stream()
        .findFirst()
        .map(place -> AtomicReferences.load(need.why(), place, need.order(), need.scope()));
  }
}
