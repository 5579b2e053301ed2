package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.HostMemory;
import dev.fenceline.cli.internal.host.work.RunEnded;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Footprint;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Watches the host's accesses of pinned and managed memory. Each new task protects those pages. At
 * a fault the page gets its bytes, and it is opened, with its neighbours, unless work that the host
 * has not waited for uses it. What the host may have stored is taken in before the next task.
 */
final class HostPages {
  static final String COMMUNICATES = "host and kernel communicate while the kernel runs";
  static final String HOST = "the host";

  /** The widest access of one instruction. */
  private static final int WIDEST = 64;

  private static final int FIRST_SPAN = 1 << 16;
  private static final int PART = 1 << 22;

  /** Makes a task of the host's own. */
  interface Tasks {
    Queued of(Work work, Site site);
  }

  /** What is known of one allocation's pages. Addresses are the GPUs'. */
  private static final class Watch {
    /** What the host's copy holds, but for {@link #stores}. */
    Image shown;

    Ranges stores;
    Site storedAt;
    boolean open = true;

    /** How far from a fault pages are opened, so that a small access does not cost a large copy. */
    long span = FIRST_SPAN;

    Watch(Image shown, Ranges stores, Site storedAt) {
      this.shown = shown;
      this.stores = stores;
      this.storedAt = storedAt;
    }
  }

  private final ProgramCheck check;
  private final HostMemory host;
  private final Backlog backlog;
  private final TaskOrder order;
  private final Observations observations;
  private final Tasks tasks;
  private final Map<Slot, Watch> watches = new LinkedHashMap<>();

  HostPages(
      ProgramCheck check,
      HostMemory host,
      Backlog backlog,
      TaskOrder order,
      Observations observations,
      Tasks tasks) {
    this.check = check;
    this.host = host;
    this.backlog = backlog;
    this.order = order;
    this.observations = observations;
    this.tasks = tasks;
  }

  /** For new memory, which is the host's until the next task. */
  void watch(Slot slot) {
    watches.put(slot, new Watch(slot.image, slot.whole(), slot.allocation.site()));
  }

  /** For memory that is to be freed. What was registered stays the host's, and gets its bytes. */
  void release(Slot slot, Site site) {
    Watch watch = watches.remove(slot);
    Allocation own = slot.allocation;
    if (watch != null && own.hostAddress() != own.address()) {
      observations.observe(slot.image, slot.variesBy, 0, own.bytes(), HOST, site);
      refresh(slot, watch, own.address(), own.address() + own.bytes(), site);
    }
    host.unprotect(own.hostAddress(), own.bytes());
    if (own.hostAddress() != own.address()) {
      // It may have shared a page with another.
      watches.values().forEach(other -> other.open = true);
      close();
    }
  }

  /** Before a task is queued. */
  void close() {
    watches.forEach(
        (slot, watch) -> {
          Ranges stores = watch.stores;
          watch.stores = Ranges.NONE;
          stores.forEach((start, end) -> takeIn(slot, watch, start, end));
          if (watch.open) {
            host.protect(slot.allocation.hostAddress(), slot.allocation.bytes());
          }
          watch.open = false;
          watch.span = FIRST_SPAN;
        });
  }

  void touch(long hostAddress, long bytes, boolean writes, Site site) {
    backlog.drain(order.host());
    long width = bytes == 0 ? WIDEST : bytes;
    for (Map.Entry<Slot, Watch> entry : watches.entrySet()) {
      Allocation own = entry.getKey().allocation;
      long start = hostAddress - own.hostAddress() + own.address();
      long from = Math.max(start, own.address());
      long to = Math.min(start + width, own.address() + own.bytes());
      if (from < to) {
        judge(entry.getKey(), from, bytes == 0 ? Math.min(to, start + 1) : to, to, writes, site);
        serve(entry.getKey(), entry.getValue(), from, to, writes, bytes == 0, site);
      }
    }
  }

  /** The access has the bytes up to {@code sure}, and may have those up to {@code end}. */
  private void judge(Slot slot, long start, long sure, long end, boolean writes, Site site) {
    Footprint others = backlog.unawaited();
    Ranges conflicting = writes ? others.accessed() : others.written();
    long first = conflicting.next(start);
    String access =
        "the host %s %s at %s"
            .formatted(writes ? "writes" : "reads", slot.allocation.name(), Words.line(site));
    String unseen = COMMUNICATES + ": " + access + ", and whether that is atomic cannot be seen";
    if (backlog.ofWaiting().accessed().overlaps(start, end)) {
      throw check.giveUp(unseen);
    }
    if (first < sure) {
      // A batch's footprint need not tell which of its tasks has these bytes; its own check does.
      try {
        checkWithOthers(slot, first, sure, writes, site);
      } catch (RunEnded ended) {
        if (others.strong().overlaps(first, sure) && check.findings.withdraw().isPresent()) {
          throw check.giveUp(unseen);
        }
        throw ended;
      }
      if (check.hasAcceptedRaceAt(site)) {
        check.findings.doubt(
            access + " in an accepted race; not every value that it gives was tried");
      }
    }
    if (conflicting.overlaps(Math.max(start, sure), end)) {
      throw check.giveUp(
          access
              + ", beside bytes that are used by work which it has not waited for; the width of that access cannot be seen");
    }
  }

  private void checkWithOthers(Slot slot, long start, long end, boolean writes, Site site) {
    Work.Rows rows = Work.Rows.of(start, end - start);
    byte[] unchanged = new byte[writes ? (int) rows.bytes() : 0];
    slot.image.read(start - slot.allocation.address(), unchanged, 0, unchanged.length);
    Queued own =
        tasks.of(
            writes ? new Work.Upload(rows, List.of(unchanged)) : new Work.Download(rows), site);
    backlog.add(own);
    backlog.drain(own.end);
    order.follow(own.end);
    backlog.retire();
  }

  private void serve(
      Slot slot, Watch watch, long start, long end, boolean writes, boolean unsure, Site site) {
    long base = slot.allocation.address();
    if (!writes || unsure) {
      observations.observe(slot.image, slot.variesBy, start - base, end - base, HOST, site);
    }
    Footprint others = backlog.unawaited();
    Ranges closed =
        (writes ? others.accessed() : others.written()).union(marked(slot, watch, start));
    // Whole pages of the host's, which need not be those of the allocation.
    long shift = slot.allocation.hostAddress() - base;
    long low = Math.max(closed.previous(start) + 1, Math.max(base, start - watch.span));
    long high =
        Math.min(closed.next(start), Math.min(base + slot.allocation.bytes(), end + watch.span));
    boolean toEnd = shift == 0 && high == base + slot.allocation.bytes();
    low = ((low + shift + Image.PAGE - 1) & -Image.PAGE) - shift;
    high = toEnd ? high : ((high + shift) & -Image.PAGE) - shift;
    boolean opens = low <= start && start < high;
    long from = opens ? low : start;
    long to = opens ? Math.max(high, end) : end;
    refresh(slot, watch, from, to, site);
    if (writes) {
      watch.stores = watch.stores.union(Ranges.of(from, to));
      watch.storedAt = site;
    } else if (backlog.isWaiting()) {
      record(new Work.Download(Work.Rows.of(from, to - from)), site);
    }
    if (opens) {
      watch.open = true;
      watch.span *= 2;
      if (writes) {
        host.unprotect(low + shift, high - low);
      } else {
        host.allowReads(low + shift, high - low);
      }
    }
  }

  /** The bytes near an address that the host must not read unseen. */
  private Ranges marked(Slot slot, Watch watch, long address) {
    long base = slot.allocation.address();
    Ranges.Builder marked = new Ranges.Builder();
    slot.image.forEachMark(
        Math.max(0, address - base - watch.span - Image.PAGE),
        Math.min(slot.allocation.bytes(), address - base + watch.span + 2 * Image.PAGE),
        (offset, origin) -> {
          if (observations.matters(origin)) {
            marked.add(base + offset, base + offset + 1);
          }
        });
    return marked.build();
  }

  /** Gives the host the pages of a range that have changed. */
  private void refresh(Slot slot, Watch watch, long start, long end, Site site) {
    Allocation own = slot.allocation;
    Ranges.Builder stale = new Ranges.Builder();
    for (long page = (start - own.address()) & -Image.PAGE;
        page < end - own.address();
        page += Image.PAGE) {
      if (!slot.image.agreesAt(page, watch.shown)) {
        stale.add(page, Math.min(own.bytes(), page + Image.PAGE));
      }
    }
    stale
        .build()
        .forEach(
            (from, to) -> {
              for (long at = from; at < to; at += PART) {
                int length = (int) Math.min(PART, to - at);
                host.write(
                    own.hostAddress() + at,
                    observations.deliver(slot.image, at, length, HOST, site));
              }
              watch.shown = watch.shown.edit().copy(from, slot.image, from, to - from).build();
            });
  }

  private void takeIn(Slot slot, Watch watch, long start, long end) {
    long offset = start - slot.allocation.address();
    List<byte[]> parts = new ArrayList<>();
    for (long done = 0; done < end - start; done += PART) {
      byte[] part = new byte[(int) Math.min(PART, end - start - done)];
      host.read(slot.allocation.hostAddress() + offset + done, part);
      parts.add(part);
    }
    Image before = slot.image;
    record(new Work.Upload(Work.Rows.of(start, end - start), parts), watch.storedAt);
    slot.image = Garbage.keptUnwritten(before, slot.image, offset, offset + end - start);
    watch.shown = watch.shown.edit().copy(offset, slot.image, offset, end - start).build();
  }

  private void record(Work work, Site site) {
    Queued task = tasks.of(work, site);
    task.approximate = true;
    backlog.addOwn(task);
  }
}
