package dev.fenceline.internal.explain.race;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.index.Defects;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.picture.Marks;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.JavaSpelling;
import dev.fenceline.internal.report.Picture;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers the causes of one finding, and the events that its trace must show. */
public final class Causes {
  /** A change of null stands for the qualifiers wanted of the line, which later gaps may raise. */
  private record Gap(String problem, @Nullable String change, int at, @Nullable Site site) {}

  private record Line(Site site, String noun) {}

  private final ExecutionIndex run;
  private final List<Gap> gaps = new ArrayList<>();
  private final Map<Line, Mode> wanted = new HashMap<>();
  private final Set<Defect> defects = new LinkedHashSet<>();
  private final Set<Integer> shown = new LinkedHashSet<>();

  private final Marks marks = new Marks();

  public Causes(ExecutionIndex run) {
    this.run = run;
  }

  /** The wider of two scopes. */
  static Scope wider(Scope a, Scope b) {
    return a.includes(b) ? a : b;
  }

  /** A cause whose change concerns the line of an event, or no line if that is negative. */
  public void add(String problem, String change, int at) {
    gaps.add(new Gap(problem, change, at, at < 0 ? null : run.site(at)));
    show(at);
  }

  /** The same, where the change concerns a line of the host's if there is one. */
  void addAt(String problem, String change, int at, @Nullable Site call) {
    gaps.add(new Gap(problem, change, at, call == null ? run.site(at) : call));
    show(at);
  }

  /**
   * A missing instruction, which goes before or after the line of an event. The command line tries
   * it there, as inline PTX.
   *
   * @param ptx without its semicolon
   * @param place such as "before this line"
   */
  public void addInstruction(String problem, String ptx, String place, int at) {
    add(problem, "Add " + JavaSpelling.at(run.site(at), ptx) + " " + place + ".", at);
    defects.add(new Defect.NoInstruction(problem, ptx, run.site(at), place.startsWith("after")));
  }

  /** A missing block barrier, which goes in the function where two call chains part. */
  void addBarrier(String problem, Site after, int before) {
    String change =
        "Add a block barrier, "
            + (JavaSpelling.isJava(after)
                ? "t.syncThreads()"
                : after.file().endsWith(".ptx") || run.names().isLitmus()
                    ? "bar.sync"
                    : "__syncthreads()")
            + ", that all the block's threads reach, after "
            + Words.line(ExecutionIndex.apartFrom(after, run.site(before)))
            + " and before this line.";
    gaps.add(new Gap(problem, change, before, ExecutionIndex.apartFrom(run.site(before), after)));
    defects.add(new Defect.NoBarrier(problem, after, run.site(before)));
    show(before);
  }

  /** A cause that goes away if an access or fence has at least this order and scope. */
  void strengthen(String problem, int at, Order order, Scope scope) {
    Event event = run.event(at);
    Order has = run.order(at);
    Mode least =
        Mode.of(
            stronger(has, order),
            has.isStrong() ? wider(scope, MoralStrength.scope(event)) : scope);
    wanted.merge(
        lineOf(at),
        least,
        (a, b) -> Mode.of(stronger(a.order(), b.order()), wider(a.scope(), b.scope())));
    gaps.add(new Gap(problem, null, at, run.site(at)));
    InstructionOrdering written = InstructionOrdering.of(run.instruction(at));
    if (written != null) {
      defects.add(
          new Defect.WeakOrder(problem, run.site(at), written, least.order(), least.scope()));
    }
    show(at);
  }

  /** Keeps an event in the short trace, unless it is negative. */
  public void show(int id) {
    if (id >= 0) {
      shown.add(id);
    }
  }

  int count() {
    return gaps.size();
  }

  /** Draws the causes from a position on, if there are any, as one edge that is missing. */
  void missing(int since, int from, int to) {
    if (since < gaps.size()) {
      String causes =
          gaps.subList(since, gaps.size()).stream()
              .map(gap -> Marks.heading(gap.problem()))
              .distinct()
              .limit(2)
              .collect(Collectors.joining(" + "));
      marks.arrow(from, to, Picture.Relation.MISSING, causes);
    }
  }

  /** What the picture adds. Causes that belong to no hop are missing between the two accesses. */
  public Marks marks(int first, int second) {
    if (!marks.has(Picture.Relation.MISSING)) {
      missing(0, first, second);
    }
    gaps.forEach(gap -> marks.tag(gap.at(), "fix here"));
    return marks;
  }

  public boolean isEmpty() {
    return gaps.isEmpty();
  }

  public Set<Integer> shown() {
    return shown;
  }

  /** The causes; those that one change to one line mends are given once. */
  public List<Diagnosis.Link> links() {
    Map<List<Object>, Diagnosis.Link> links = new LinkedHashMap<>();
    for (Gap gap : gaps) {
      String change = gap.change() != null ? gap.change() : qualifiersFor(gap.at());
      Site site = gap.site();
      links.putIfAbsent(
          List.of(change, site == null ? gap.problem() : site),
          new Diagnosis.Link(gap.problem(), change, site));
    }
    return List.copyOf(links.values());
  }

  /** The causes as data, led by the two accesses that they leave unordered. */
  public List<Defect> defects(int first, int second) {
    return Stream.concat(Stream.of(Defects.unordered(run, first, second)), defects.stream())
        .toList();
  }

  private String qualifiersFor(int at) {
    Mode mode = requireNonNull(wanted.get(lineOf(at)));
    Site site = run.site(at);
    if (site.file().matches(".*\\.(cu|cuh|h|hpp)") && !site.own().text().contains("\"")) {
      return inCuda(run.noun(at), mode);
    }
    String qualifiers =
        JavaSpelling.isJava(run.site(at))
            ? mode.order() + ", " + mode.scope()
            : Words.of(mode.order()) + "." + Words.of(mode.scope());
    return run.noun(at).equals("red") && mode.order().acquires()
        ? "Replace this red by an atom that is " + qualifiers + "."
        : "Make this " + run.noun(at) + " " + qualifiers + ".";
  }

  /** For when the source is not at hand, so that the construct on the line is not known. */
  private static String inCuda(String noun, Mode mode) {
    String scope =
        mode.scope() == Scope.SYS ? "system" : mode.scope() == Scope.CTA ? "block" : "device";
    String fence = "__threadfence" + (scope.equals("device") ? "" : "_" + scope) + "()";
    if (noun.equals("fence")) {
      return "Make this fence " + fence + ".";
    }
    String side =
        mode.order() == Order.RELEASE
            ? "before"
            : mode.order() == Order.ACQUIRE ? "after" : "around";
    return "Make this %s through cuda::atomic_ref, with thread_scope_%s and memory_order_%s%s."
        .formatted(
            noun.equals("red") ? "atomic" : noun,
            scope,
            Words.of(mode.order()),
            mode.order() == Order.RELAXED
                ? ""
                : "; or, if it is atomic or volatile at that scope, put "
                    + fence
                    + " "
                    + side
                    + " it");
  }

  private Line lineOf(int at) {
    return new Line(run.site(at), run.noun(at));
  }

  private static Order stronger(Order a, Order b) {
    if (a == Order.SC || b == Order.SC) {
      return Order.SC;
    }
    boolean acquires = a.acquires() || b.acquires();
    if (a.releases() || b.releases()) {
      return acquires ? Order.ACQ_REL : Order.RELEASE;
    }
    return acquires ? Order.ACQUIRE : Order.RELAXED;
  }
}
