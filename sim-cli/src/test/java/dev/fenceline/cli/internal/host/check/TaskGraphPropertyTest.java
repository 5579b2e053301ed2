package dev.fenceline.cli.internal.host.check;

import static dev.fenceline.cli.internal.host.check.ScriptedHost.kernel;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/**
 * Draws kernels on two GPUs, dependent launches, copies, waits and host accesses on a few words.
 * Such a program races just if two conflicting steps have no path between them, and otherwise has
 * the values of one run in order.
 */
class TaskGraphPropertyTest {
  private static final int WORDS = 6;

  private enum Kind {
    ADD,
    SUM,
    COPY,
    UPLOAD,
    WAIT,
    LOAD,
    STORE
  }

  /**
   * @param primary the step that it is a dependent launch of, or -1
   */
  private record Step(
      Kind kind,
      int to,
      int from,
      int value,
      int gpu,
      int primary,
      boolean waits,
      List<Integer> after) {
    boolean isKernel() {
      return kind == Kind.ADD || kind == Kind.SUM;
    }

    boolean isOfHost() {
      return kind == Kind.WAIT || kind == Kind.LOAD || kind == Kind.STORE;
    }

    boolean writes() {
      return kind != Kind.WAIT && kind != Kind.LOAD;
    }

    boolean uses(int word) {
      return (writes() && to == word)
          || ((kind == Kind.ADD || kind == Kind.COPY || kind == Kind.LOAD) && from == word);
    }

    boolean conflictsWith(Step other) {
      return (kind != Kind.SUM || other.kind != Kind.SUM)
          && ((writes() && other.uses(to)) || (other.writes() && uses(other.to)));
    }
  }

  private record Drawn(List<Step> steps, boolean races, boolean meetsAtomics) {}

  @Test
  void batchesGiveTheVerdictAndTheValuesOfTheWholeGraph() {
    Map<Verdict, Integer> counts = new TreeMap<>();
    for (int seed = 0; seed < Integer.getInteger("fenceline.programs", 150); seed++) {
      Drawn drawn = draw(new Random(seed));
      Report report = ScriptedHost.check(host -> wrongValues(drawn.steps(), host));
      counts.merge(report.verdict(), 1, Integer::sum);
      String shown = "seed " + seed + ": " + drawn + "\n" + report.text();
      if (!drawn.races()) {
        assertThat(report.verdict()).as(shown).isEqualTo(Verdict.PASS);
      } else if (!drawn.meetsAtomics() || report.verdict() != Verdict.INCONCLUSIVE) {
        assertThat(report.findings())
            .as(shown)
            .extracting(Diagnosis::kind)
            .containsOnly(FindingKind.RACE);
      }
    }
    assertThat(counts.get(Verdict.PASS)).isGreaterThan(40);
    assertThat(counts.get(Verdict.FAIL)).isGreaterThan(20);
  }

  /** Most of the edges that conflicts call for are there. */
  private static Drawn draw(Random random) {
    List<Step> steps = new ArrayList<>();
    List<BitSet> pasts = new ArrayList<>();
    // What is before a step's start, and before the end of its own threads.
    List<BitSet> starts = new ArrayList<>();
    List<BitSet> owns = new ArrayList<>();
    BitSet primaries = new BitSet();
    BitSet host = new BitSet();
    boolean races = false;
    boolean meetsAtomics = false;
    for (int count = 4 + random.nextInt(12); steps.size() < count; ) {
      Kind kind = Kind.values()[random.nextInt(steps.isEmpty() || random.nextInt(5) < 2 ? 2 : 7)];
      int to = random.nextInt(kind == Kind.SUM ? 2 : WORDS);
      int from = (to + 1 + random.nextInt(WORDS - 1)) % WORDS;
      int primary = steps.size() - 1 - random.nextInt(3);
      if (kind != Kind.ADD
          || primary < 0
          || !steps.get(primary).isKernel()
          || primaries.get(primary)) {
        primary = -1;
      }
      int gpu = primary < 0 ? random.nextInt(4) / 3 : steps.get(primary).gpu();
      boolean waits = primary >= 0 && random.nextInt(4) > 0;
      Step step =
          new Step(kind, to, from, 1 + random.nextInt(3), gpu, primary, waits, new ArrayList<>());
      BitSet start = (BitSet) host.clone();
      BitSet own = new BitSet();
      BitSet past = new BitSet();
      if (primary >= 0) {
        primaries.set(primary);
        start.or(starts.get(primary));
        own.or(waits ? owns.get(primary) : own);
        past.or(pasts.get(primary));
      }
      own.or(start);
      for (int other = steps.size() - 1; other >= 0; other--) {
        boolean needed = step.conflictsWith(steps.get(other));
        if (!own.get(other) && (needed ? random.nextInt(12) > 0 : random.nextInt(6) == 0)) {
          step.after().add(other);
          start.or(pasts.get(other));
          own.or(start);
        }
      }
      for (int other = 0; other < steps.size(); other++) {
        if (step.conflictsWith(steps.get(other)) && !own.get(other)) {
          races = true;
          meetsAtomics |= step.isOfHost();
        }
      }
      own.set(steps.size());
      past.or(own);
      starts.add(start);
      owns.add(own);
      host = step.isOfHost() ? past : host;
      steps.add(step);
      pasts.add(past);
    }
    return new Drawn(steps, races, meetsAtomics);
  }

  private static int wrongValues(List<Step> steps, ScriptedHost host) {
    long base = host.shared(WORDS);
    int[] words = new int[WORDS];
    Map<Integer, Ticket> tickets = new HashMap<>();
    int wrong = 0;
    for (int i = 0; i < steps.size(); i++) {
      Step step = steps.get(i);
      long to = base + 4L * step.to();
      long from = base + 4L * step.from();
      Ticket[] after = step.after().stream().map(tickets::get).toArray(Ticket[]::new);
      if (step.isOfHost()) {
        host.await(after);
      }
      Work work =
          switch (step.kind()) {
            case ADD -> kernel(step.waits() ? "addLate" : "add", 1, 1, to, from, step.value());
            case SUM -> kernel("sum", 2, 1, to, 0, step.value());
            case COPY -> new Work.Copy(Work.Rows.of(to, 4), Work.Rows.of(from, 4));
            case UPLOAD -> ScriptedHost.upload(to, step.value());
            default -> null;
          };
      if (work != null && step.primary() >= 0) {
        tickets.put(
            i, host.launchDependent(10 + i, step.gpu(), work, tickets.get(step.primary()), after));
      } else if (work != null) {
        tickets.put(i, host.launch(10 + i, step.gpu(), work, after));
      } else if (step.kind() == Kind.STORE) {
        host.store(10 + i, to, step.value());
      } else if (step.kind() == Kind.LOAD && host.load(10 + i, from) != words[step.from()]) {
        wrong++;
      }
      words[step.to()] =
          switch (step.kind()) {
            case ADD -> words[step.from()] + step.value();
            case SUM -> words[step.to()] + 2 * step.value();
            case COPY -> words[step.from()];
            case UPLOAD, STORE -> step.value();
            default -> words[step.to()];
          };
    }
    host.await(tickets.values().toArray(Ticket[]::new));
    for (int word = 0; word < WORDS; word++) {
      wrong += host.load(50, base + 4L * word) == words[word] ? 0 : 1;
    }
    return wrong;
  }
}
