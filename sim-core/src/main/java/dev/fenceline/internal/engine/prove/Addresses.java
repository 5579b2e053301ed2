package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Proxy;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds the bytes that an address names. */
final class Addresses {
  private final ProofRun run;
  private final List<Region> regions;
  private final @Nullable Storage[] global;
  private final boolean aliasesAreOne;

  /** By region, for a thread and then for the fabric. */
  private final Int2ObjectMap<Route> routes = new Int2ObjectOpenHashMap<>(0);

  /** Of the last address that was found. */
  long offset;

  /** Null unless the program is a batch of several launches. */
  final @Nullable LaunchBounds bounds;

  private int storages;

  Addresses(ProofRun run, Program program, MemoryModel model) {
    this.run = run;
    regions = program.regions();
    global = new Storage[regions.size()];
    aliasesAreOne = model == MemoryModel.SC;
    int launches = program.launches().size();
    bounds = launches > 1 && program.hasImages() ? new LaunchBounds(launches) : null;
  }

  /** As {@link #find}, where a bad address is a misuse. */
  Storage require(
      Warp warp, int lane, int pc, long address, long bytes, int alignment, boolean writes) {
    Storage storage = locate(warp, pc, address, bytes, alignment);
    if (storage == null || (writes && storage.region.space() == Region.Space.CONSTANT)) {
      throw run.fail(FindingKind.MISUSE, warp.at(lane, pc));
    }
    note(warp, storage, offset, bytes, writes);
    return storage;
  }

  /** The storage of some bytes, or null if they are out of bounds or misaligned. */
  @Nullable Storage find(Warp warp, int pc, long address, long bytes, int alignment) {
    Storage storage = locate(warp, pc, address, bytes, alignment);
    if (storage != null) {
      note(warp, storage, offset, bytes, false);
    }
    return storage;
  }

  void forEachGlobal(Consumer<Storage> action) {
    for (int index = 0; index < global.length; index++) {
      Storage storage = global[index];
      if (storage != null && storage.index == index) {
        action.accept(storage);
      }
    }
  }

  /** Hears of an access of storage that has been found. */
  void note(Warp warp, Storage storage, long start, long bytes, boolean writes) {
    storage.isRead |= !writes;
    if (bounds != null) {
      bounds.add(warp.block.place.launch(), storage, start, bytes, writes);
    }
  }

  private @Nullable Storage locate(Warp warp, int pc, long address, long bytes, int alignment) {
    long index = Region.regionOf(address);
    if (index < 0 || index >= global.length) {
      return null;
    }
    offset = Region.offsetOf(address);
    Storage storage = global[(int) index];
    if (storage == null) {
      storage = storageOf(warp, pc, (int) index, address);
    }
    Region through = regions.get((int) index);
    boolean fits = offset >= 0 && offset + bytes <= through.bytes() && offset % alignment == 0;
    boolean closed =
        !through.closedTo().isEmpty() && through.closedTo().containsKey(warp.block.place.launch());
    return fits && !closed ? storage : null;
  }

  /** Equal routes are one object. */
  Route routeOf(long address, boolean fabric) {
    long index = Region.regionOf(address);
    boolean alias =
        !aliasesAreOne && index >= 0 && index < global.length && regions.get((int) index).isAlias();
    if (!alias && !fabric) {
      return Route.DIRECT;
    }
    int region = alias ? (int) index : Region.NO_ALIAS;
    return routes.computeIfAbsent(
        2 * region + (fabric ? 1 : 0),
        unused ->
            new Route(
                region, fabric, !fabric && regions.get(region).multicast() ? run.grounds : null));
  }

  private @Nullable Storage storageOf(Warp warp, int pc, int index, long address) {
    Region region = regions.get(index);
    if (region.isAlias()) {
      if (!aliasesAreOne) {
        Step step = warp.code.steps[pc];
        if (region.space() == Region.Space.SHARED
            || !(step.takesAliases()
                || (step.instruction instanceof Transfer transfer
                    && transfer.path() == Proxy.FABRIC))) {
          throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(0, pc));
        }
        run.needsRoutes();
      }
      return storageOf(warp, pc, region.aliasOf(), address);
    }
    if (region.space() != Region.Space.SHARED) {
      if (global[index] == null) {
        Storage storage = new Storage(index, region, index, storages++);
        run.taints.begin(storage);
        global[index] = storage;
      }
      return global[index];
    }
    Block block = warp.block;
    int peer = Region.peerOf(address);
    if (block.standIn != null && (peer >= 0 || block.standIn.unit() != Drawer.Unit.BLOCK)) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(0, pc));
    }
    offset -= (peer + 1L) << Region.PEER_SHIFT;
    int owner =
        peer < 0 ? block.place.block() : block.launch.blockOfRank(block.place.cluster(), peer);
    if (owner < 0) {
      return null;
    }
    boolean own = owner == block.place.block();
    Position exit = block.launch.exitOf(owner);
    if (exit != null) {
      throw run.exits.tooLate(exit, warp, pc);
    } else if (!own && block.launch.hasDropped(owner)) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(0, pc));
    }
    Int2ObjectMap<Storage> copies = own ? block.shared : block.launch.sharedMemoryOf(owner);
    Storage storage = copies.get(index);
    if (storage == null) {
      int user =
          block.standIn == null
              ? owner
              : Program.MAX_BLOCKS + -block.place.cluster() % Program.MAX_BLOCKS;
      long id = (((block.place.launch() + 1L) << 21) + user) * regions.size() + index;
      storage = new Storage(index, region, id, storages++);
      storage.owner = owner;
      copies.put(index, storage);
    }
    return storage;
  }
}
