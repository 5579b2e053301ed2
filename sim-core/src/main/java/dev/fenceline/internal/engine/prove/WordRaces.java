package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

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
        throw run.refuse(Attempt.Reason.MIXED_SIZES, storage.wordAt(offset), by.position());
      }
      unwritten |= storage.isShared() && page.writes[granule] == null;
    }
    word = new SyncWord(page, offset, bytes, width, unwritten);
    for (int granule = first; granule < end; granule++) {
      page.setWord(granule, word);
    }
    return word;
  }

  void judge(SyncWord word, Scope scope, boolean writes) {
    if (by.warp.isAgent() && !scope.includes(Scope.GPU) && word.mbarrier == null) {
      // Reads are pruned on the ground that such an access follows the start of its launch.
      throw run.refuse(Attempt.Reason.UNSUPPORTED, by.position());
    }
    run.weak.beforeStrong(word.page, word.offset, word.bytes, writes);
    word.include(by.place(), scope);
    if (word.isUniform() || !run.keeps(Rule.MORALLY_STRONG)) {
      return;
    }
    requireAfterWrites(word, scope);
    if (writes || word.rewritten) {
      requireAfterReads(word, scope, writes);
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
    if (version.rounded
        || (version.count > 1
            && version.updates != null
            && !version.updates.isExact(version.start))) {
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

  /** The scope is that of a strong access, or null for a weak one. */
  private void requireAfterWrites(SyncWord word, @Nullable Scope scope) {
    StrongWrite unordered = firstUnordered(word, scope);
    for (StrongWrite open = word.mbarrier == null ? null : word.mbarrier.operations;
        open != null;
        open = open.next) {
      unordered = unordered == null && races(open, scope) ? open : unordered;
    }
    if (unordered != null) {
      run.race(unordered.position(), unordered.key, unordered.time, by);
    } else if (!reachedEnd) {
      run.needsLongerHistory(word);
    }
  }

  /** Causality is not transitive: it may begin with an observation, but not have one later. */
  private @Nullable StrongWrite firstUnordered(SyncWord word, @Nullable Scope scope) {
    reachedEnd = true;
    boolean observed = false;
    for (Version version = word.last; version != null; version = version.previous) {
      if (version.isBaseBefore(by)) {
        if (version.covers) {
          return null;
        }
        observed = true;
      } else if (!observed && !(scope == null && version.isObservedBefore(by, true))) {
        for (StrongWrite write = version.writes; write != null; write = write.next) {
          if (races(write, scope)) {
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

  private void requireAfterReads(SyncWord word, @Nullable Scope scope, boolean all) {
    for (StrongRead read = word.reads; read != null; read = read.next) {
      if ((all || read.writes) && races(read, scope)) {
        run.race(read.position(), read.key, read.time, by);
      }
    }
  }

  private boolean races(StrongAccess earlier, @Nullable Scope scope) {
    return !(scope != null && earlier.isMorallyStrongWith(by.place(), by.key + by.lane, scope))
        && !by.follows(earlier);
  }
}
