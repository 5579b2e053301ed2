package dev.fenceline.cli.internal.baseline;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.OutputFiles;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Acceptance;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Report;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The baseline of one call: the entries of its file, and which of them the inputs have met. */
public final class Baseline {
  private final Path file;
  private final boolean records;
  private final List<Entry> entries;
  private final Map<String, List<Entry>> byKey;
  private final Set<Path> sources;
  private final Set<Path> unchecked = new HashSet<>();
  private final Places places = new Places();
  private final Set<Entry> met = ConcurrentHashMap.newKeySet();
  private final Set<Entry> recorded = ConcurrentHashMap.newKeySet();

  private Baseline(Path file, boolean records, List<Entry> entries, Collection<Path> sources) {
    this.file = file;
    this.records = records;
    this.entries = entries;
    byKey = entries.stream().collect(Collectors.groupingBy(Entry::key));
    this.sources = sources.stream().map(FileNames::canonical).collect(Collectors.toSet());
  }

  /** One that accepts a file's entries; {@code sources} are the files of all the call's inputs. */
  public static Baseline read(Path file, Collection<Path> sources) {
    return new Baseline(file, false, new BaselineFile(file).decode(TextFiles.read(file)), sources);
  }

  /** One that accepts all that is found, and takes only the reasons from an earlier file. */
  public static Baseline recording(Path file, Collection<Path> sources) {
    OutputFiles.requireWritable(file);
    try {
      String old = Files.isRegularFile(file) ? TextFiles.read(file) : "";
      return new Baseline(
          file, true, old.isBlank() ? List.of() : new BaselineFile(file).decode(old), sources);
    } catch (BadInputException e) {
      throw new BadInputException(
          "--write-baseline replaces only a baseline that it can read; mend or delete this file, or name another\n"
              + e.getMessage());
    }
  }

  /** What one input at one size has met. */
  public final class Use {
    private final Map<String, Report.Accepted> accepted = new TreeMap<>();
    private final Map<List<Object>, Entry> added = new HashMap<>();

    private Use() {}

    public Acceptance acceptance() {
      if (!records) {
        return this::accepts;
      }
      return new Acceptance.Recording() {
        @Override
        public boolean accepts(FindingKind kind, Set<Site> sites) {
          return Use.this.accepts(kind, sites);
        }

        @Override
        public void add(FindingKind kind, Set<Site> sites) {
          Use.this.add(places.entryFor(kind, sites));
        }
      };
    }

    /** In an order that does not turn on who came first. */
    public synchronized List<Report.Accepted> accepted() {
      return List.copyOf(accepted.values());
    }

    private synchronized void add(Entry found) {
      Optional<Entry> old = entryFor(found);
      old.ifPresent(met::add);
      Entry entry = found.because(old.map(Entry::reason).orElse(""));
      added.put(identity(found), entry);
      recorded.add(entry);
    }

    private synchronized boolean accepts(FindingKind kind, Set<Site> sites) {
      Entry found = places.entryFor(kind, sites);
      Optional<Entry> entry =
          records ? Optional.ofNullable(added.get(identity(found))) : entryFor(found);
      if (entry.isPresent()) {
        met.add(entry.get());
        List<Site> ordered =
            sites.stream()
                .sorted(
                    Comparator.comparing(Site::file)
                        .thenComparingInt(Site::line)
                        .thenComparing(Site::toString))
                .toList();
        accepted.putIfAbsent(found.key(), new Report.Accepted(kind, ordered, entry.get().reason()));
      }
      return entry.isPresent();
    }
  }

  public Use use() {
    return new Use();
  }

  /** Hears of the files of an input that the call names and does not check. */
  public void leaveOut(Collection<Path> files) {
    files.stream().map(FileNames::canonical).forEach(unchecked::add);
  }

  /** The entries that the checked inputs should have met and did not, in words. */
  public List<String> stale() {
    return unmetEntries()
        .filter(entry -> !mayBeOfUnchecked(entry))
        .sorted(Comparator.comparing(entry -> entry.reason().isBlank()))
        .map(Entry::describe)
        .toList();
  }

  /** An entry that lies wholly in headers could be any input's. */
  private boolean mayBeOfUnchecked(Entry entry) {
    Set<Path> files = entry.files();
    return !unchecked.isEmpty()
        && (files.stream().anyMatch(unchecked::contains)
            || files.stream()
                .allMatch(
                    own -> !sources.contains(own) && (!own.isAbsolute() || Files.exists(own))));
  }

  /**
   * Writes what was recorded, and returns how many entries that makes.
   *
   * @param complete whether an old entry that was not met is known to be gone
   */
  public int write(boolean complete) {
    List<Entry> all = new ArrayList<>(recorded);
    unmetEntries().filter(entry -> !complete || mayBeOfUnchecked(entry)).forEach(all::add);
    all.sort(
        Comparator.comparing((Entry entry) -> entry.files().stream().sorted().toList().toString())
            .thenComparing(Entry::key)
            .thenComparing(Entry::toString));
    OutputFiles.replace(file, new BaselineFile(file).encode(all));
    return all.size();
  }

  private Stream<Entry> unmetEntries() {
    return entries.stream().filter(entry -> !met.contains(entry));
  }

  /** An entry follows its lines into another file, but not while its own is checked as well. */
  private Optional<Entry> entryFor(Entry found) {
    List<Entry> alike = byKey.getOrDefault(found.key(), List.of());
    Set<Path> files = found.files();
    return Stream.concat(
            alike.stream().filter(entry -> entry.files().equals(files)),
            alike.stream()
                .filter(
                    entry ->
                        entry.files().stream()
                            .allMatch(own -> files.contains(own) || !sources.contains(own))))
        .findFirst();
  }

  private static List<Object> identity(Entry entry) {
    return List.of(entry.key(), entry.files());
  }
}
