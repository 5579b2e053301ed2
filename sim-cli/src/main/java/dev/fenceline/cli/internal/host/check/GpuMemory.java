package dev.fenceline.cli.internal.host.check;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Type;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The memory of one run. Kernels and the host have one address for pinned and managed memory, so
 * that lies in the regions whose addresses a process can map and does not use. Device memory lies
 * above all that a process can map.
 */
final class GpuMemory {
  private static final int FIRST_DEVICE_REGION = 128;

  /** Linux puts an executable and its heap at these, and libraries and stacks from the last on. */
  private static final int FIRST_OF_HEAP = 0x54;

  private static final int AFTER_HEAP = 0x57;
  private static final int FIRST_OF_LIBRARIES = 0x6F;

  static final int MOST_ON_HOST = FIRST_OF_LIBRARIES - (AFTER_HEAP - FIRST_OF_HEAP);

  private final List<@Nullable Slot> slots =
      new ArrayList<>(Collections.nCopies(FIRST_DEVICE_REGION, null));

  /** The oldest is used again first, so that a use after a free is still seen for long. */
  private final Deque<Integer> spareOnHost = new ArrayDeque<>();

  private final List<Slot> onHost = new ArrayList<>();
  private final List<Slot> constants = new ArrayList<>();
  private long bytes;

  GpuMemory() {
    IntStream.range(0, FIRST_OF_LIBRARIES)
        .filter(region -> region < FIRST_OF_HEAP || region >= AFTER_HEAP)
        .forEach(spareOnHost::add);
  }

  /** Of all that is not yet gone. */
  long bytes() {
    return bytes;
  }

  boolean hasRoomOnHost() {
    return !spareOnHost.isEmpty();
  }

  Slot onDevice(int gpu, Region.Space space, Image image, String name, Site site) {
    Slot slot = add(slots.size(), Allocation.Kind.DEVICE, gpu, 0, space, image, name, site);
    if (space == Region.Space.CONSTANT) {
      constants.add(slot);
    }
    return slot;
  }

  Slot onHost(Allocation.Kind kind, int gpu, Image image, String name, Site site) {
    int region = spareOnHost.remove();
    long address = Region.address(region, 0);
    return add(region, kind, gpu, address, Region.Space.GLOBAL, image, name, site);
  }

  Slot registered(int gpu, long hostAddress, long size, String name, Site site) {
    return add(
        slots.size(),
        Allocation.Kind.PINNED,
        gpu,
        hostAddress,
        Region.Space.GLOBAL,
        Image.zeros(size),
        name,
        site);
  }

  /** Lets go of the bytes of freed memory. */
  void drop(Slot slot) {
    bytes -= slot.image.bytes();
    slot.image = Image.unwritten(0);
    onHost.remove(slot);
    if (slot.region < FIRST_DEVICE_REGION) {
      spareOnHost.add(slot.region);
    }
  }

  /** By an address of a GPU or of the host. The end of an empty allocation counts. */
  Optional<Slot> find(long address) {
    long region = Region.regionOf(address);
    Slot slot = region >= 0 && region < slots.size() ? slots.get((int) region) : null;
    if (slot != null && slot.allocation.holds(address, slot.allocation.bytes() == 0 ? 0 : 1)) {
      return Optional.of(slot);
    }
    return onHost.stream()
        .filter(own -> own.freedBy == null)
        .filter(own -> address >= own.allocation.hostAddress())
        .filter(own -> address - own.allocation.hostAddress() < own.allocation.bytes())
        .findFirst();
  }

  Slot at(long address) {
    return of((int) Region.regionOf(address));
  }

  Slot of(int region) {
    return requireNonNull(slots.get(region));
  }

  /** The latest point that is to blame for varying bytes in some regions, or none. */
  int variesBy(BitSet regions) {
    return regions.stream()
        .mapToObj(this::of)
        .filter(slot -> slot.variesBy != Decisions.NO_POINT && slot.varies())
        .mapToInt(slot -> slot.variesBy)
        .max()
        .orElse(Decisions.NO_POINT);
  }

  List<Slot> onHost() {
    return onHost;
  }

  /** How many regions they take up. */
  int count() {
    return slots.size();
  }

  /**
   * A kernel's loads from these may be worked out before it runs, and then show in no footprint.
   */
  Ranges constantsOf(int gpu) {
    Ranges.Builder all = new Ranges.Builder();
    constants.stream()
        .filter(slot -> slot.allocation.gpu() == gpu)
        .forEach(slot -> slot.whole().forEach(all::add));
    return all.build();
  }

  /** The regions of a program of some tasks, whose copies write some bytes. */
  List<Region> regions(List<Queued> tasks, Ranges copiedTo) {
    BitSet written = copiedTo.regions();
    List<Region> regions = new ArrayList<>();
    for (Slot slot : slots) {
      regions.add(slot == null ? Region.UNUSED : regionOf(slot, tasks, written.get(slot.region)));
    }
    return regions;
  }

  private static Region regionOf(Slot slot, List<Queued> tasks, boolean written) {
    Map<Integer, String> closed = new HashMap<>();
    for (int position = 0; position < tasks.size(); position++) {
      int launch = position;
      slot.closedTo(tasks.get(position)).ifPresent(why -> closed.put(launch, why));
    }
    return Region.of(
        slot.allocation.name(),
        written ? Region.Space.GLOBAL : slot.space,
        slot.isOnHost() ? Region.NO_GPU : slot.allocation.gpu(),
        Type.U8,
        slot.image,
        closed);
  }

  private Slot add(
      int region,
      Allocation.Kind kind,
      int gpu,
      long hostAddress,
      Region.Space space,
      Image image,
      String name,
      Site site) {
    Allocation allocation =
        new Allocation(
            kind, gpu, Region.address(region, 0), hostAddress, image.bytes(), name, site);
    Slot slot = new Slot(region, allocation, space, image);
    if (region == slots.size()) {
      slots.add(slot);
    } else {
      slots.set(region, slot);
    }
    if (slot.isOnHost()) {
      onHost.add(slot);
    }
    bytes += image.bytes();
    return slot;
  }
}
