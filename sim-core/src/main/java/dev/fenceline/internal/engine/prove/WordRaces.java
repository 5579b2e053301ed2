package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Taint;
import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/** Holds each access of a {@link SyncWord} against the strong ones before it. */
final class WordRaces {
  private final ProofRun run;
  private final Accessor by;

  WordRaces(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  /** The word for a strong access by the accessor, which has been judged against weak ones. */
  SyncWord access(Storage storage, long offset, int bytes, int width, Scope scope, boolean writes) {
    SyncWord word = at(storage, offset, bytes, width);
    judge(word, scope, writes);
    return word;
  }

  /** The word of some bytes. This is no access of it. */
  SyncWord at(Storage storage, long offset, int bytes, int width) {
    Page page = storage.page(offset, bytes);
    int first = page.granuleOf(offset);
    int end = first + (bytes >> page.shift);
    SyncWord word = page.word(first);
    if (word != null
        && word.offset == offset
        && word.bytes == bytes
        && word.width == width
        && !word.overwritten) {
      return word;
    }
    boolean unwritten = false;
    for (int granule = first; granule < end; granule++) {
      if (page.word(granule) != null) {
        if (requireNonNull(page.word(granule)).madeByPut) {
          run.needsPutsOf(storage.region, bytes, width);
        }
        throw run.refuse(Attempt.Reason.MIXED_SIZES, storage.wordAt(offset), by.position());
      }
      Taint taint =
          page.startsUndefined && page.writes[granule] == null
              ? page.firstTaint(offset + ((long) (granule - first) << page.shift), 1 << page.shift)
              : null;
      unwritten |= taint != null && taint.isUndefined();
    }
    word = new SyncWord(page, offset, bytes, width, unwritten);
    for (int granule = first; granule < end; granule++) {
      page.setWord(granule, word);
    }
    return word;
  }

  /** The word that a put writes at an offset, of so many bytes at most. */
  SyncWord forPut(Storage storage, long offset, int most) {
    Page page = storage.page(offset, most);
    SyncWord word = page.word(page.granuleOf(offset));
    if (word != null && word.bytes <= most) {
      return at(storage, offset, word.bytes, word.width);
    }
    RunPlan.WordSize size = run.sizeOfPuts(storage.region);
    int bytes = Math.min(most, size.bytes());
    word = at(storage, offset, bytes, Math.min(bytes, size.width()));
    word.madeByPut = true;
    return word;
  }

  void judge(SyncWord word, Scope scope, boolean writes) {
    if (by.warp.isAgent() && !scope.includes(Scope.GPU) && !word.page.storage.isShared()) {
      // Reads are pruned on the ground that such an access follows the start of its launch.
      throw run.refuse(Attempt.Reason.UNSUPPORTED, by.position());
    }
    run.weak.beforeStrong(word.page, word.offset, word.bytes, scope, writes);
    word.include(by.place(), scope, by.route, writes);
    if (word.countsArrivals && (word.rewritten || !word.isUniform())) {
      run.doubt(Attempt.Reason.CONTESTED, word, by.position());
    }
    if (word.isUniform() || !run.keeps(Rule.MORALLY_STRONG)) {
      return;
    }
    StrongAccess access = new StrongAccess(by, scope);
    access.writes = writes;
    requireAfterWrites(word, access);
    if (writes || word.rewritten) {
      requireAfterReads(word, access, writes);
    }
    if (word.rewritten || word.mbarrier != null) {
      // Out of scope, an atomic ends the release sequence of what it passes on.
      run.doubt(Attempt.Reason.CONTESTED, word, by.position());
    }
  }

  void weakRead(SyncWord word) {
    requireAfterWrites(word, null);
    if (word.rewritten) {
      requireAfterReads(word, null, false);
    }
    if (word.mbarrier != null) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, word.name(), by.position());
    }
    requireExact(word, word.last);
  }

  void weakWrite(SyncWord word) {
    requireAfterWrites(word, null);
    requireAfterReads(word, null, true);
    word.overwritten = true;
    run.wakeWaiters(word);
  }

  /** For a value that is about to be read. */
  void requireExact(SyncWord word, Version version) {
    if (!version.isExact()) {
      run.doubt(
          Attempt.Reason.ROUNDED, word, requireNonNull(version.writes).position(), by.position());
    }
  }

  /** Whether every write of a word is causally before the accessor. */
  boolean isAfterAllWrites(SyncWord word) {
    return firstUnordered(word, null) == null && reachedEnd;
  }

  /** Whether the last walk accounted for all the chain, and not just what is left of it. */
  private boolean reachedEnd;

  /** {@code strong} is the accessor's access, or null if that is weak. */
  private void requireAfterWrites(SyncWord word, @Nullable StrongAccess strong) {
    StrongWrite unordered = firstUnordered(word, strong);
    for (StrongWrite open = word.mbarrier == null ? null : word.mbarrier.operations;
        open != null;
        open = open.next) {
      unordered = unordered == null && races(open, strong) ? open : unordered;
    }
    if (unordered != null && by.route.fabric() && strong == null && unordered.scope == Scope.SYS) {
      // A read through the fabric is strong, and may take either value.
      run.doubt(Attempt.Reason.CONTESTED, word, unordered.position(), by.position());
    } else if (unordered != null) {
      race(unordered, strong);
    } else if (!reachedEnd) {
      run.needsLongerHistory(word);
    }
  }

  /** Causality is not transitive: it may begin with an observation, but not have one later. */
  private @Nullable StrongWrite firstUnordered(SyncWord word, @Nullable StrongAccess strong) {
    reachedEnd = true;
    boolean observed = false;
    for (Version version = word.last; version != null; version = version.previous) {
      if (version.isBaseBefore(by)) {
        if (version.covers) {
          return null;
        }
        if (version.unordered && !observed && !version.isObservedBefore(by, true)) {
          continue;
        }
        observed = true;
      } else if (!observed && !(strong == null && version.isObservedBefore(by, true))) {
        for (StrongWrite write = version.writes; write != null; write = write.next) {
          if (races(write, strong)) {
            return write;
          }
        }
        continue;
      }
      observed = version.inherits && (version.previous == null || !version.previous.repeated);
    }
    reachedEnd = !word.truncated || (observed && word.droppedInherit);
    return null;
  }

  private void requireAfterReads(SyncWord word, @Nullable StrongAccess strong, boolean all) {
    for (StrongRead read = word.reads; read != null; read = read.next) {
      if ((all || read.writes) && races(read, strong)) {
        race(read, strong);
      }
    }
  }

  private void race(StrongAccess earlier, @Nullable StrongAccess strong) {
    if (strong == null) {
      run.weakRace(earlier.position(), earlier.key, earlier.time, by);
    } else {
      run.race(earlier.position(), earlier.key, earlier.time, by);
    }
  }

  private boolean races(StrongAccess earlier, @Nullable StrongAccess strong) {
    return !(strong != null && earlier.isMorallyStrongWith(strong)) && !by.follows(earlier);
  }
}
