package dev.fenceline.internal.engine.simulate;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The cells that have been touched, kept by the page, since neighbours are used together. A cell
 * that has had only plain accesses, each ordered after those that it conflicts with, is a slot in
 * flat arrays. It becomes a {@link Cell} when anything else happens to it.
 */
final class CellTable {
  private static final int PAGE_BITS = 8;
  private static final int PAGE = 1 << PAGE_BITS;

  /** The memory of some bytes. It has slots for the cells that are aligned as its first one is. */
  static final class Page {
    /** See {@link Cell#home}. */
    final int home;

    private final int shift;

    /** For slot i, the last store at 2i and the one before at 2i + 1; likewise their values. */
    private @Nullable PlainStore @Nullable [] stores;

    private long[] values = {};
    private @Nullable PlainLoad @Nullable [] loads;

    /** By byte, the cells that have no slot any more. */
    private @Nullable Cell @Nullable [] cells;

    /** By word of 64 slots, those whose initial value is too old to be read. */
    private final long[] overwritten;

    private Page(int home, int bytes) {
      this.home = home;
      shift = Integer.numberOfTrailingZeros(bytes);
      overwritten = new long[Math.max(1, (PAGE >> shift) / Long.SIZE)];
    }

    /** The slot of a cell, or -1 if it has none. */
    int slotOf(long name) {
      int at = (int) name & (PAGE - 1);
      return (at & ((1 << shift) - 1)) != 0 || (cells != null && cells[at] != null)
          ? -1
          : at >> shift;
    }

    @Nullable PlainStore store(int slot) {
      return stores == null ? null : stores[2 * slot];
    }

    long value(int slot) {
      return values[2 * slot];
    }

    @Nullable PlainLoad loads(int slot) {
      return loads == null ? null : loads[slot];
    }

    void setLoads(int slot, PlainLoad list) {
      loads = loads == null ? new PlainLoad[PAGE >> shift] : loads;
      loads[slot] = list;
    }

    /**
     * Adds a store that is after all the cell's accesses. A racing load may take the one before.
     */
    void add(int slot, PlainStore store, long value) {
      if (stores == null) {
        stores = new PlainStore[2 * (PAGE >> shift)];
        values = new long[stores.length];
      }
      if (stores[2 * slot + 1] != null) {
        overwritten[slot / Long.SIZE] |= 1L << slot;
      }
      stores[2 * slot + 1] = stores[2 * slot];
      values[2 * slot + 1] = values[2 * slot];
      stores[2 * slot] = store;
      values[2 * slot] = value;
      if (loads != null) {
        loads[slot] = null;
      }
    }

    private @Nullable Cell cell(long name) {
      return cells == null ? null : cells[(int) name & (PAGE - 1)];
    }

    private Cell toCell(Action.Access access) {
      Cell cell = new Cell(home);
      int slot = slotOf(access.cell());
      if (slot >= 0) {
        for (int at = 2 * slot + 1; stores != null && at >= 2 * slot; at--) {
          PlainStore store = stores[at];
          if (store != null) {
            cell.insert(cell.last() + 1, store.toWrite(access, values[at]));
            stores[at] = null;
          }
        }
        cell.oldest = (overwritten[slot / Long.SIZE] >> slot & 1) == 0 ? Cell.INITIAL : 0;
        PlainLoad list = loads(slot);
        if (list != null) {
          list.oldestFirst().forEach(cell::keep);
          requireNonNull(loads)[slot] = null;
        }
      }
      cells = cells == null ? new Cell[PAGE] : cells;
      cells[(int) access.cell() & (PAGE - 1)] = cell;
      return cell;
    }
  }

  private final Threads threads;
  private final AccessPartition partition;
  private final Long2ObjectMap<Page> pages = new Long2ObjectOpenHashMap<>();
  private long writes;

  CellTable(Threads threads, AccessPartition partition) {
    this.threads = threads;
    this.partition = partition;
  }

  /** A number for the next write; the initial one is 0. */
  long nextWrite() {
    return ++writes;
  }

  /** The page that holds all the parts of an access. */
  Page pageOf(SimulatedThread runner, Action.Access access) {
    long number = access.cell() >>> PAGE_BITS;
    Page page = pages.get(number);
    if (page == null) {
      List<Region> regions = threads.program().regions();
      Region region = regions.get(access.region());
      region = region.isAlias() ? regions.get(region.aliasOf()) : region;
      boolean shared = region.space() == Region.Space.SHARED;
      page = new Page(shared ? Cell.SHARED : region.gpu(), access.bytes());
      pages.put(number, page);
      // In a cluster, the page may be another block's, which outlives this one.
      if (shared && threads.clusterOf(runner.thread).size() == 1) {
        runner.block.sharedPages.add(number);
      }
    }
    return page;
  }

  /** The cell of an access, with all its history. */
  Cell inFull(SimulatedThread runner, Action.Access access) {
    Page page = pageOf(runner, access);
    Cell cell = page.cell(access.cell());
    return cell != null ? cell : page.toCell(access);
  }

  /** The last write in coherence order, if there is any, to a cell that has no slot. */
  List<Event> lastWrite(long name) {
    Page page = pages.get(name >>> PAGE_BITS);
    Cell cell = page == null ? null : page.cell(name);
    return cell == null || cell.last() == Cell.INITIAL
        ? List.of()
        : List.of(cell.get(cell.last()).event);
  }

  /** Drops the shared memory of a block that has ended, with all its agents. */
  void forget(Block block) {
    for (long number : block.sharedPages) {
      pages.remove(number);
      partition.forget(number << PAGE_BITS, PAGE);
    }
  }
}
