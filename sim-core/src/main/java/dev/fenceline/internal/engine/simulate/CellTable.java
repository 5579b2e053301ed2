package dev.fenceline.internal.engine.simulate;

import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import org.jspecify.annotations.Nullable;

/** The cells that have been touched, kept by the page, since neighbours are used together. */
final class CellTable {
  private static final int PAGE = 64;

  private final Long2ObjectMap<@Nullable Cell[]> pages = new Long2ObjectOpenHashMap<>();

  @Nullable Cell get(long name) {
    @Nullable Cell[] page = pages.get(name / PAGE);
    return page == null ? null : page[slotOf(name)];
  }

  void put(long name, Cell cell) {
    pages.computeIfAbsent(name / PAGE, unused -> new Cell[PAGE])[slotOf(name)] = cell;
  }

  /** Drops a cell of shared memory, and with it its neighbours, which belong to the same block. */
  void removeAround(long name) {
    pages.remove(name / PAGE);
  }

  private static int slotOf(long name) {
    return (int) (name & (PAGE - 1));
  }
}
