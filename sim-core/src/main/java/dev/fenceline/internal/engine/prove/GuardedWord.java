package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A word that the sections of one lock access. Each is judged only against the word's history from
 * before them all, since any might come first. The next access from outside puts theirs back.
 */
@SuppressWarnings("ReferenceEquality")
final class GuardedWord {
  private static final int NOBODY = -1;
  private static final int SEVERAL = -2;

  /**
   * The word as a section finds it. That is known if at most its reader writes it, or if all put it
   * back.
   */
  private final class Found implements Symbol {
    private final int reader;
    private final long bits = page.get(offset, bytes);
    private final @Nullable Symbol stored;

    Found(int reader, @Nullable Symbol stored) {
      this.reader = reader;
      this.stored = stored != null && stored.size() > LARGEST / 2 ? UNKNOWN : stored;
    }

    @Override
    public boolean pin() {
      int readers = with(pinner, reader);
      boolean known = !(changed && clash(writer, readers)) && (stored == null || stored.pin());
      pinner = known ? readers : pinner;
      return known;
    }

    @Override
    public long bits() {
      return bits;
    }

    @Override
    public int size() {
      return stored == null ? 1 : 1 + stored.size();
    }
  }

  private final ProofRun run;
  private final Page page;
  private final PageSymbols symbols;
  private final long offset;
  private final int bytes;
  private final Lock lock;
  private final long start;
  private final boolean beginsKnown;

  // Of the sections that have ended.
  private @Nullable WarpAccess writes;
  private @Nullable WarpAccess reads;
  private @Nullable UpdateSet updates;
  private boolean commutes;

  /** Whether any may have left another value than the first. */
  private boolean changed;

  /** What those updates were made with, other than constants. */
  private final List<Symbol> operands = new ArrayList<>(0);

  // The keys of the threads that write it, and of those that count on what they found.
  private int writer = NOBODY;
  private int pinner = NOBODY;

  // Of the section that is open, with the lists that the granules had before it.
  private @Nullable Section section;
  private @Nullable WarpAccess openWrites;
  private @Nullable WarpAccess openReads;
  private @Nullable Found found;
  private Scope acquired = Scope.SYS;
  private @Nullable WarpAccess[] oldWrites = {};
  private @Nullable WarpAccess[] oldReads = {};

  private GuardedWord(ProofRun run, Page page, long offset, int bytes, Lock lock) {
    this.run = run;
    this.page = page;
    this.offset = offset;
    this.bytes = bytes;
    this.lock = lock;
    symbols = requireNonNull(page.symbols);
    start = page.get(offset, bytes);
    commutes = symbols.get(offset, bytes) == null;
    beginsKnown = commutes;
    symbols.setGuard(offset, bytes, this);
  }

  /** Null for bytes with strong accesses, whose history cannot be put back. */
  static @Nullable GuardedWord on(ProofRun run, Page page, long offset, int bytes, Lock lock) {
    for (int i = 0; i < bytes; i++) {
      if (page.word(page.granuleOf(offset + i)) != null) {
        return null;
      }
    }
    return new GuardedWord(run, page, offset, bytes, lock);
  }

  boolean admits(Section by, long at, int size) {
    return by.lock == lock && at == offset && size == bytes;
  }

  boolean isOpen() {
    return section != null;
  }

  /** Hears of an access that is about to be made; returns what a read gives. */
  @Nullable Symbol access(Section in, Accessor by, boolean isWrite, @Nullable Symbol stored) {
    int key = by.key + by.lane;
    if (section == null) {
      section = in;
      in.words.add(this);
      int first = page.granuleOf(offset);
      oldWrites = Arrays.copyOfRange(page.writes, first, first + granules());
      oldReads = Arrays.copyOfRange(page.reads, first, first + granules());
    }
    acquired = Lock.narrower(acquired, requireNonNull(in.acquiredBy(by.warp, by.lane)));
    if (isWrite) {
      openWrites = new WarpAccess(by, openWrites);
      writer = with(writer, key);

      return null;
    }
    openReads = new WarpAccess(by, openReads);
    if (openWrites != null) {
      return stored;
    }
    found =
        found == null
            ? new Found(key, changed && clash(writer, key) ? Symbol.UNKNOWN : stored)
            : found;
    return found;
  }

  /** Hears that the open section ends with a write that has some release heads. */
  void close(@Nullable ReleaseHeads<Release> heads) {
    if (section == null) {
      return;
    }
    Scope written = coveredAt(openWrites, heads);
    Scope read = coveredAt(openReads, heads);
    if (written == null || read == null) {
      dissolve();
      return;
    }
    require(page.storage.taints == null);
    lock.narrowTo(Lock.narrower(acquired, Lock.narrower(written, read)));
    for (int i = 0, first = page.granuleOf(offset); i < granules(); i++) {
      page.writes[first + i] = oldWrites[i * oldWrites.length / granules()];
      page.reads[first + i] = oldReads[i * oldReads.length / granules()];
    }
    if (openWrites != null && commutes) {
      noteUpdates();
    }
    noteChange(openWrites != null && !isPutBack());
    writes = before(openWrites, writes);
    reads = before(openReads, reads);
    section = null;
    openWrites = null;
    openReads = null;
    found = null;
    acquired = Scope.SYS;
  }

  /** Ends the guard. What an open section has done then counts as done outside it. */
  void dissolve() {
    require(section == null || (writes == null && (reads == null || openWrites == null)));
    noteChange(section != null && openWrites != null);
    section = null;
    symbols.setGuard(offset, bytes, null);
    for (int i = 0, first = page.granuleOf(offset); i < granules(); i++) {
      page.writes[first + i] = before(writes, page.writes[first + i]);
      page.reads[first + i] = before(reads, page.reads[first + i]);
    }
    boolean known =
        commutes
            && (updates == null || updates.isExact(start))
            && operands.stream().allMatch(Symbol::pin);
    if (writes != null && (known || !changed || !run.keeps(Rule.SECTIONS_COMMUTE))) {
      symbols.set(offset, bytes, null);
    } else if (writes != null && writer == SEVERAL) {
      symbols.set(offset, bytes, Symbol.UNKNOWN);
    }
  }

  private void noteChange(boolean changes) {
    changed |= changes;
    require(!(changed && clash(writer, pinner)) || !run.keeps(Rule.RESULTS_AGREE));
  }

  /** What was worked out from the word is known only if some section counts on it anyway. */
  private boolean isPutBack() {
    Symbol value = symbols.get(offset, bytes);
    boolean putBack =
        beginsKnown
            && !changed
            && page.get(offset, bytes) == start
            && (value == null || (pinner != NOBODY && value.pin()));
    if (putBack) {
      symbols.set(offset, bytes, null);
    }
    return putBack;
  }

  private void noteUpdates() {
    Symbol value = symbols.get(offset, bytes);
    List<Operation> made =
        value == null || found == null ? null : Updates.of(value, found, bytes, this::serves);
    if (made == null && (value == null || serves(value))) {
      made = List.of(new Operation(Operator.EXCH, Type.U64, page.get(offset, bytes)));
    }
    commutes = made != null;
    for (Operation update : made == null ? List.<Operation>of() : made) {
      commutes &= updates == null || updates.commutesWith(update);
      commutes &=
          UpdateSet.isOrdinary(update.type(), start)
              && UpdateSet.isOrdinary(update.type(), update.operand());
      if (updates == null) {
        updates = new UpdateSet(update);
      } else {
        updates.add(update);
      }
    }
  }

  /** To pin an operand now would forbid later sections to write its word. */
  private boolean serves(Symbol operand) {
    if (operand.equals(Symbol.UNKNOWN) || (found != null && Symbol.mentions(operand, found))) {
      return false;
    }
    return operand instanceof Symbol.Constant || operands.add(operand);
  }

  /** The widest scope at which some heads release all of a list; null if there is none. */
  private @Nullable Scope coveredAt(
      @Nullable WarpAccess list, @Nullable ReleaseHeads<Release> heads) {
    Scope all = Scope.SYS;
    for (WarpAccess access = list; access != null; access = access.next) {
      int key = access.key + Integer.numberOfTrailingZeros(access.lanes);
      Scope widest = run.keeps(Rule.RELEASE_COVERS_SECTION) ? null : Scope.SYS;
      for (ReleaseHeads<Release> at = heads; at != null; at = at.older()) {
        Release head = at.head();
        if ((head.key() == key ? head.time() : head.causal().get(key)) >= access.time) {
          widest = widest == null ? at.scope() : BlockPlace.wider(widest, at.scope());
        }
      }
      if (widest == null) {
        return null;
      }
      all = Lock.narrower(all, widest);
    }
    return all;
  }

  private void require(boolean kept) {
    if (!kept) {
      throw run.refuse(Attempt.Reason.CONTESTED, page.storage.wordAt(offset));
    }
  }

  private int granules() {
    return bytes >> page.shift;
  }

  private static @Nullable WarpAccess before(@Nullable WarpAccess some, @Nullable WarpAccess rest) {
    WarpAccess all = rest;
    for (WarpAccess access = some; access != null && rest != null; access = access.next) {
      all = access.before(all);
    }
    return rest == null ? some : all;
  }

  private static int with(int threads, int key) {
    return threads == NOBODY || threads == key ? key : SEVERAL;
  }

  private static boolean clash(int writers, int readers) {
    return writers != NOBODY && readers != NOBODY && (writers != readers || writers == SEVERAL);
  }
}
