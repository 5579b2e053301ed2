package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.launch.Initialisers;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.SourceName;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;

/** The {@code __device__}, {@code __constant__} and {@code __managed__} variables of one run. */
final class Variables {
  private static final int EVERY_GPU = -1;

  private record Name(String name, int gpu) {}

  private final GpuMemory memory;
  private final IdentityHashMap<PtxModule, Map<Name, Slot>> slots = new IdentityHashMap<>();
  private final IdentityHashMap<PtxModule, BitSet> loaded = new IdentityHashMap<>();

  Variables(GpuMemory memory) {
    this.memory = memory;
  }

  /** Gives a GPU all the variables of a module. */
  void load(PtxModule module, int gpu) {
    BitSet gpus = loaded.computeIfAbsent(module, unused -> new BitSet());
    if (!gpus.get(gpu)) {
      gpus.set(gpu);
      module.variables().values().stream()
          .filter(Initialisers::isInMemory)
          .forEach(variable -> of(module, variable, gpu));
    }
  }

  Optional<Slot> find(PtxModule module, String name, int gpu) {
    Map<Name, Slot> own = slots.getOrDefault(module, Map.of());
    return Optional.ofNullable(own.get(new Name(name, EVERY_GPU)))
        .or(() -> Optional.ofNullable(own.get(new Name(name, gpu))));
  }

  Slot of(PtxModule module, Declaration variable, int gpu) {
    Optional<Slot> known = find(module, variable.name(), gpu);
    if (known.isPresent()) {
      return known.get();
    }
    boolean constant = variable.space().equals("const") || variable.isLiteral();
    Slot slot =
        memory.onDevice(
            gpu,
            constant ? Region.Space.CONSTANT : Region.Space.GLOBAL,
            Image.zeros(variable.bytes()),
            nameOf(variable),
            siteOf(module));
    return initialised(slot, module, variable, gpu);
  }

  Slot managed(PtxModule module, Declaration variable) {
    Slot slot =
        memory.onHost(
            Allocation.Kind.MANAGED,
            0,
            Image.zeros(variable.bytes()),
            nameOf(variable),
            siteOf(module));
    return initialised(slot, module, variable, EVERY_GPU);
  }

  /** The slot is known first, since a value may hold its variable's own address. */
  private Slot initialised(Slot slot, PtxModule module, Declaration variable, int gpu) {
    slots
        .computeIfAbsent(module, unused -> new HashMap<>())
        .put(new Name(variable.name(), gpu), slot);
    byte[] bytes =
        Initialisers.of(
            module, variable, named -> of(module, named, Math.max(0, gpu)).allocation.address());
    slot.image = slot.image.edit().write(0, bytes, 0, bytes.length).build();
    return slot;
  }

  private static String nameOf(Declaration variable) {
    return SourceName.of(variable.name()).simple();
  }

  private static Site siteOf(PtxModule module) {
    return Site.of(module.file(), 1, "");
  }
}
