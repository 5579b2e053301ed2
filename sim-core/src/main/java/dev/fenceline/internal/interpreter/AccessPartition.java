package dev.fenceline.internal.interpreter;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Region;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Cuts memory into cells, so that accesses of mixed sizes overlap wholly or not at all, and knows
 * which bytes a wait polls. Both are learnt as accesses appear; when a lesson contradicts an
 * earlier answer, the search starts again.
 */
public final class AccessPartition {
  public static final int WORD = 8;

  // What is known of eight aligned bytes: four masks, with a bit for each byte.
  private static final int STARTS_CELL = 0;
  private static final int INSIDE_CELL = 1;
  private static final int POLLED = 2;
  private static final int CALLED_UNPOLLED = 3;
  private static final int MASKS = 4;

  /** Masks are kept by the page of this many bytes, since neighbours are used together. */
  private static final int PAGE = 128;

  private final Long2ObjectMap<byte[]> pages = new Long2ObjectOpenHashMap<>();

  /** For each region, a number that its copies on other GPUs share; empty unless learning fast. */
  private final int[] families;

  private final Int2IntMap familyCuts = new Int2IntOpenHashMap();
  private VolatileWords volatiles = new VolatileWords();
  private byte @Nullable [] lastPage;
  private long lastNumber;
  private boolean wasContradicted;
  private SharedFromOutside fromOutside = new SharedFromOutside();
  private long version;
  private boolean none;

  public AccessPartition() {
    families = new int[0];
  }

  private AccessPartition(int[] families) {
    this.families = families;
  }

  /**
   * Cells for large runs, which cannot start again for every word. A cut that comes too late is
   * made in every word of that buffer on every GPU, or of all shared memory. A poll that comes too
   * late is only noted, for {@link #wasContradicted}.
   */
  public static AccessPartition learningFast(List<Region> regions) {
    Map<String, Integer> byName = new HashMap<>();
    return new AccessPartition(
        regions.stream()
            .mapToInt(region -> byName.computeIfAbsent(region.name(), unused -> byName.size()))
            .toArray());
  }

  /** No cells, for real memory: an access is cut only as far as a machine's loads need. */
  static AccessPartition none() {
    AccessPartition partition = new AccessPartition();
    partition.none = true;
    return partition;
  }

  boolean isNone() {
    return none;
  }

  AccessPartition copy() {
    AccessPartition copy = new AccessPartition(families);
    pages.forEach((at, page) -> copy.pages.put(at, page.clone()));
    copy.volatiles = volatiles.copy();
    copy.fromOutside = fromOutside.copy();
    return copy;
  }

  SharedFromOutside fromOutside() {
    return fromOutside;
  }

  public VolatileWords volatiles() {
    return volatiles;
  }

  /** The qualifiers of an access, once it is known whether its word is volatile data. */
  Mode qualify(Code code, int pc, Mode written, int region, long start, int bytes) {
    if (none || !volatiles.concerns(code, pc, written)) {
      return written;
    }
    boolean data =
        volatiles.isData(
            code, pc, written, start >>> 32, Region.address(region, start & 0xFFFF_FFFFL), bytes);
    if (volatiles.wasContradicted() && families.length == 0) {
      throw new Restart(Restart.Reason.POLLED_WORD);
    }
    return data ? Mode.VOLATILE_DATA : written;
  }

  /** How often what is known of some word has changed. */
  long version() {
    return version + volatiles.version() + fromOutside.version();
  }

  /** Whether an answer since the last start was wrong, though nothing was thrown. */
  public boolean wasContradicted() {
    return wasContradicted || volatiles.wasContradicted();
  }

  /** Forgets the answers given, and what was learnt too. */
  public void forgetLessons() {
    pages.clear();
    lastPage = null;
    familyCuts.clear();
    fromOutside = new SharedFromOutside();
    volatiles.forgetLessons();
  }

  /** Forgets whole pages that will not be accessed again, unless the next start needs them. */
  public void forget(long first, int bytes) {
    lastPage = null;
    for (long number = first / PAGE; number < (first + bytes) / PAGE; number++) {
      byte[] page = pages.get(number);
      boolean polled = false;
      for (int word = 0; page != null && word < page.length; word += MASKS) {
        polled |= page[word + POLLED] != 0;
      }
      if (!polled) {
        pages.remove(number);
      }
    }
  }

  /** The name of a byte of one copy of a region. */
  public static long name(long storage, long offset) {
    return storage << 32 | offset;
  }

  /**
   * The size of the cell that starts at a byte, in an access that goes on for {@code remaining}.
   */
  public int sizeAt(long start, int remaining) {
    if (none) {
      return Math.min(Integer.highestOneBit(remaining), Integer.lowestOneBit((int) start | WORD));
    }
    byte[] page = pageOf(start);
    int word = wordOf(start);
    int before = masks(page, word);
    int first = (int) (start & (WORD - 1));
    int end = Math.min(WORD, first + remaining);
    int cuts = (1 << first | 1 << end) & 0xFF;
    int starts =
        (page[word + STARTS_CELL] & 0xFF)
            | (familyCuts.isEmpty() ? cuts : cuts | familyCuts.get(familyOf(start)));
    page[word + STARTS_CELL] = (byte) starts;
    if ((page[word + INSIDE_CELL] & cuts) != 0) {
      if (families.length > 0) {
        familyCuts.put(familyOf(start), familyCuts.get(familyOf(start)) | cuts);
      }
      page[word + INSIDE_CELL] = 0;
      throw new Restart(Restart.Reason.FINER_CELLS);
    }
    int size = Integer.numberOfTrailingZeros((starts | 1 << WORD) >> (first + 1)) + 1;
    page[word + INSIDE_CELL] |= (byte) (((1 << size) - 2) << first);
    version += masks(page, word) == before ? 0 : 1;
    return size;
  }

  /** Whether a wait polls any of the bytes; {@code polls} says that this access is one. */
  boolean isPolled(long start, int bytes, boolean polls) {
    boolean polled = false;
    boolean contradicted = false;
    for (long at = start; at < start + bytes; at++) {
      byte[] page = pageOf(at);
      int word = wordOf(at);
      int before = masks(page, word);
      byte bit = (byte) (1 << (at & (WORD - 1)));
      if (polls) {
        contradicted |= (page[word + CALLED_UNPOLLED] & bit) != 0;
        page[word + CALLED_UNPOLLED] &= (byte) ~bit;
        page[word + POLLED] |= bit;
      } else {
        page[word + CALLED_UNPOLLED] |= (byte) (bit & ~page[word + POLLED]);
      }
      polled |= (page[word + POLLED] & bit) != 0;
      version += masks(page, word) == before ? 0 : 1;
    }
    wasContradicted |= contradicted;
    if (contradicted && families.length == 0) {
      throw new Restart(Restart.Reason.POLLED_WORD);
    }
    return polled;
  }

  /** Forgets the answers given, and keeps what was learnt. */
  public void startAgain() {
    fromOutside.startAgain();
    wasContradicted = false;
    volatiles.startAgain();
    for (byte[] page : pages.values()) {
      for (int word = 0; word < page.length; word += MASKS) {
        page[word + INSIDE_CELL] = 0;
        page[word + CALLED_UNPOLLED] = 0;
      }
    }
  }

  private int familyOf(long at) {
    return at >>> 32 < families.length ? families[(int) (at >>> 32)] : -1;
  }

  private byte[] pageOf(long at) {
    if (lastPage == null || lastNumber != at / PAGE) {
      lastNumber = at / PAGE;
      lastPage = pages.computeIfAbsent(lastNumber, unused -> new byte[PAGE / WORD * MASKS]);
    }
    return lastPage;
  }

  /** Where in its page the masks of a byte's word start. */
  private static int wordOf(long at) {
    return (int) (at & (PAGE - 1)) / WORD * MASKS;
  }

  private static int masks(byte[] page, int word) {
    int masks = 0;
    for (int mask = 0; mask < MASKS; mask++) {
      masks = masks << Byte.SIZE | (page[word + mask] & 0xFF);
    }
    return masks;
  }
}
