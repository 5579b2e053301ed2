package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Waits on one word, decided on two classes of values and not on each. The classes are found once
 * for all lanes that make the same tests, which matters where every thread arrives at one barrier.
 * It also covers loops whose tries are not alike, such as a latch's, which waits for each change in
 * turn and then looks again.
 */
@SuppressWarnings("ReferenceEquality")
final class WordWaits {
  private static final Symbol FAILING = new Symbol.Variable(-1, null, 0);
  private static final Symbol ENDING = new Symbol.Variable(-2, FAILING, 0);

  /** The values that a read could find, split by some tests into those that fail and the rest. */
  private static final class Classes {
    final LongArrayList failing = new LongArrayList();
    final LongArrayList ending = new LongArrayList();

    /** A write of each launch that has any in the least link that ends the wait. */
    final Map<Integer, List<BlockPlace>> writers = new TreeMap<>();

    /** What each test gives on all of a class; nothing if it does not give the same. */
    final Map<Symbol, Optional<Symbol>> results = new HashMap<>();

    @Nullable Version least;

    Optional<Symbol> resultOf(Symbol test) {
      return results.computeIfAbsent(
          test,
          unused -> {
            List<Symbol> all =
                (Symbol.mentions(test, FAILING) ? failing : ending)
                    .longStream()
                    .mapToObj(value -> on(test, value))
                    .distinct()
                    .limit(2)
                    .toList();
            return all.size() == 1 ? Optional.of(all.get(0)) : Optional.empty();
          });
    }
  }

  private final ProofRun run;
  private final Accessor by;
  private final PathCondition.Recorder recorder = new PathCondition.Recorder();

  /** By warp, the lanes that have let all else run before the access at which they stand. */
  private final IdentityHashMap<Warp, Integer> yielded = new IdentityHashMap<>();

  private List<Object> lastQuestion = List.of();
  private Classes lastClasses = new Classes();

  WordWaits(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  /**
   * Puts lanes off once, so that all arrive before any polls, and all poll before any arrives
   * again.
   */
  boolean putsOff(Warp warp, Step step, int active, @Nullable SyncWord word) {
    int before = yielded.getOrDefault(warp, 0);
    boolean crowded =
        word != null
            && word.last.updates != null
            && (step.kind == Step.Kind.LOAD ? !word.last.taken : word.openReads > 0);
    boolean putOff = crowded && (active & ~before) != 0;
    int now = putOff ? before | active : before & ~active;
    if (now == 0) {
      yielded.remove(warp);
    } else {
      yielded.put(warp, now);
    }
    if (putOff) {
      warp.moveTo(step.pc, active);
      run.defer(warp, active);
    }
    return putOff;
  }

  /**
   * Takes the accessor's lane past such a wait, if that is over.
   *
   * @param fewest how many writes some link that it may have to wait for must have
   */
  boolean run(SyncWord word, Step step, int fewest) {
    if (step.kind != Step.Kind.LOAD
        || run.hasRoutes
        || word.lock != null
        || word.contested
        || word.countsArrivals) {
      return false;
    }
    List<Version> chain = fromFloor(word);
    if (chain.stream().skip(1).noneMatch(version -> version.count >= fewest)) {
      return false;
    }
    long latest = word.last.value;
    Lookahead start = new Lookahead(by.warp, by.lane, step.pc);
    Map<Symbol, Symbol> tests = new LinkedHashMap<>();
    UnaryOperator<Symbol> onLatest =
        symbol ->
            isTestOf(ENDING, symbol)
                ? tests.computeIfAbsent(symbol, test -> on(test, latest))
                : symbol;
    if (WordLoop.onClasses(run, word, start, ENDING, null, onLatest) == null) {
      return false;
    }
    Classes classes = classesOf(chain, tests);
    Version least = classes.least;
    UnaryOperator<Symbol> onEither =
        symbol ->
            isTestOf(FAILING, symbol)
                ? classes.resultOf(symbol).orElse(symbol)
                : onLatest.apply(symbol);
    WordLoop loop =
        least == null ? null : WordLoop.onClasses(run, word, start, ENDING, FAILING, onEither);
    if (least == null
        || loop == null
        || !loop.end().knowsAllLive()
        || !tests.keySet().stream().allMatch(test -> classes.resultOf(test).isPresent())) {
      return false;
    }
    Mode mode = loop.weakest();
    word.include(by.place(), mode.scope(), Route.DIRECT, false);
    if (!word.isUniform()) {
      return false;
    }
    commit(word, chain, classes, mode, conditionOf(tests));
    run.qualifiers.notePoll(by.warp, step, word);
    loop.end().commit(variable -> Symbol.UNKNOWN);
    return true;
  }

  private void commit(
      SyncWord word, List<Version> chain, Classes classes, Mode mode, PathCondition condition) {
    Version least = requireNonNull(classes.least);
    run.words.judge(word, mode.scope(), false);
    chain.forEach(version -> run.words.requireExact(word, version));
    StrongRead read = new StrongRead(by, mode.scope());
    least.lent = least.lent || (least.stores && !least.isBaseBefore(by));
    read.source = least;
    read.gates = true;
    read.value = word.last.value;
    read.condition = condition;
    chain
        .subList(chain.indexOf(least) + 1, chain.size())
        .forEach(later -> run.chains.requireNoLess(word, read, later));
    run.chains.add(word, read);
    run.strong.observe(word, least, mode);
    for (List<BlockPlace> places : classes.writers.values()) {
      places.stream()
          .filter(place -> !Scope.CLUSTER.includes(place.distance(read.place)))
          .forEach(place -> run.residency.waitsOutside(read.place, place, read.position()));
    }
    by.warp.forced[by.lane] = by.warp.forced[by.lane].after(least.past(run.joins), 0, 0, run.joins);
  }

  /** The links that the accessor could read, oldest first; none if they are not all known. */
  private List<Version> fromFloor(SyncWord word) {
    List<Version> chain = new ArrayList<>();
    for (Version version = word.last; version != null; version = version.previous) {
      chain.add(0, version);
      if (version.plainlyHidesEarlierFrom(by)) {
        return word.startsUnwritten && version.count == 0 ? List.of() : chain;
      }
    }
    return List.of();
  }

  private Classes classesOf(List<Version> chain, Map<Symbol, Symbol> tests) {
    Version last = chain.get(chain.size() - 1);
    List<Object> question = List.of(chain, last.count, Map.copyOf(tests));
    if (!question.equals(lastQuestion)) {
      lastQuestion = question;
      lastClasses = new Classes();
      if (!split(chain, tests, lastClasses)) {
        lastClasses.least = null;
      }
    }
    return lastClasses;
  }

  /** Returns whether the values that pass some tests are just those from all of some updates on. */
  private boolean split(List<Version> chain, Map<Symbol, Symbol> tests, Classes classes) {
    for (Version version : chain) {
      long[] partial = version == chain.get(0) ? new long[0] : version.partialValues();
      for (int i = 0; partial != null && i <= partial.length; i++) {
        long value = i < partial.length ? partial[i] : version.value;
        boolean ends =
            tests.entrySet().stream()
                .allMatch(test -> on(test.getKey(), value).equals(test.getValue()));
        if (ends && classes.least == null) {
          if (version == chain.get(0)
              || version.repeated
              || (i < partial.length && run.keeps(Rule.WAIT_NEEDS_WHOLE_PHASE))) {
            return false;
          }
          classes.least = version;
        } else if (!ends && classes.least != null) {
          return false;
        }
        (ends ? classes.ending : classes.failing).add(value);
      }
      if (partial == null) {
        return false;
      }
    }
    for (StrongWrite write = classes.least == null ? null : classes.least.writes;
        write != null;
        write = write.next) {
      // Of two clusters, one is not the reader's.
      List<BlockPlace> places =
          classes.writers.computeIfAbsent(write.place.launch(), unused -> new ArrayList<>(2));
      if (places.isEmpty()
          || (places.size() == 1 && places.get(0).cluster() != write.place.cluster())) {
        places.add(write.place);
      }
    }
    return true;
  }

  private PathCondition conditionOf(Map<Symbol, Symbol> tests) {
    recorder.clear();
    tests.forEach((test, result) -> recorder.requireValue(record(test), result.bits()));
    return recorder.build();
  }

  /** Returns the slot of a symbol. */
  private int record(Symbol symbol) {
    if (!(symbol instanceof Symbol.Applied applied)) {
      return symbol instanceof Symbol.Constant ? PathCondition.CONSTANT : 0;
    }
    Type from = applied.from();
    return from != null
        ? recorder.convert(applied.type(), from, record(applied.a()))
        : recorder.compute(
            applied.operator(),
            applied.type(),
            record(applied.a()),
            constantIn(applied.a()),
            record(applied.b()),
            constantIn(applied.b()),
            record(applied.c()),
            constantIn(applied.c()));
  }

  private static long constantIn(Symbol symbol) {
    return symbol instanceof Symbol.Constant ? symbol.bits() : 0;
  }

  /** Whether a symbol compares what one read found, and nothing else that is not known. */
  private static boolean isTestOf(Symbol found, Symbol symbol) {
    return symbol instanceof Symbol.Applied test
        && test.operator().isComparison()
        && variablesIn(test) == 1
        && Symbol.mentions(test, found);
  }

  private static int variablesIn(Symbol symbol) {
    return symbol instanceof Symbol.Applied applied
        ? variablesIn(applied.a()) + variablesIn(applied.b()) + variablesIn(applied.c())
        : symbol instanceof Symbol.Constant ? 0 : 1;
  }

  private static Symbol on(Symbol test, long value) {
    return Symbol.replaced(test, variable -> new Symbol.Constant(value));
  }
}
