package dev.fenceline.ptx.internal.writer;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.device.Observation;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.writer.Surroundings.At;
import dev.fenceline.ptx.internal.writer.Surroundings.Location;
import java.util.List;

/**
 * Turns the program's addresses into those of an instance's own copies. A bad one is a misuse of
 * that instance, and never reaches the memory system.
 */
final class AddressWriter {
  /** A row of 32 bytes for each must fit in the constant bank. */
  private static final int MOST_REGIONS = 2000;

  private final List<Region> regions;
  private final DeviceMemoryMap layout;
  private final Listing out;
  private final Faults faults;
  private boolean computed;

  AddressWriter(List<Region> regions, DeviceMemoryMap layout, Listing out, Faults faults) {
    this.regions = regions;
    this.layout = layout;
    this.out = out;
    this.faults = faults;
  }

  /**
   * Works out the bases of the fixed addresses first, so that the accesses follow each other
   * closely.
   */
  void prepare(Code code) {
    code.instructions().stream()
        .map(AddressWriter::addressOf)
        .filter(Operand.Constant.class::isInstance)
        .mapToLong(address -> Region.regionOf(((Operand.Constant) address).bits()))
        .filter(region -> region >= 0 && region < regions.size() && !isShared((int) region))
        .distinct()
        .forEach(region -> base("%base" + region, (int) region));
  }

  private static Operand addressOf(Instruction instruction) {
    if (instruction instanceof Instruction.Load load) {
      return load.address();
    }
    if (instruction instanceof Instruction.Store store) {
      return store.address();
    }
    return instruction instanceof Instruction.Atomic atomic ? atomic.address() : Operand.ZERO;
  }

  void base(String target, int region) {
    DeviceMemoryMap.Copies copies = layout.copiesOf(region);
    out.add(
        """
        mul.lo.u32 %w0, %instance, #2;
        and.b32 %w0, %w0, #3;
        cvt.u64.u32 #1, %w0;
        mad.lo.u64 #1, #1, #4, %arena#5;
        add.u64 #1, #1, #6;
        """,
        target,
        copies.shuffle(),
        layout.capacity() - 1,
        copies.stride(),
        copies.device(),
        copies.offset());
  }

  Location locate(At at, Operand address, int bytes) {
    int alignment = Math.min(Accesses.WIDEST, Integer.lowestOneBit(bytes));
    if (address instanceof Operand.Constant constant) {
      long region = Region.regionOf(constant.bits());
      long offset = Region.offsetOf(constant.bits());
      if (region >= 0
          && region < regions.size()
          && offset >= 0
          && offset % alignment == 0
          && offset + bytes <= Math.min(Integer.MAX_VALUE, regions.get((int) region).bytes())) {
        return isShared((int) region)
            ? new Location(
                ".shared", "sharedMemory", layout.copiesOf((int) region).offset() + offset)
            : new Location(".global", "%base" + region, offset);
      }
    }
    if (regions.size() > MOST_REGIONS) {
      throw new UnprintableException("a computed address among more than 2,000 buffers");
    }
    computed = true;
    // The table's last row has no bytes, and stands for every region that does not exist.
    out.add(
        """
        shr.u64 %t9, #1, #2;
        sub.u64 %t9, %t9, 1;
        min.u64 %t9, %t9, #3;
        mov.u64 %t10, regionTable;
        mad.lo.u64 %t9, %t9, 32, %t10;
        and.b64 %t8, #1, #4;
        ld.const.u64 %t10, [%t9+8];
        add.u64 %t11, %t8, #5;
        setp.gt.u64 %p0, %t11, %t10;
        and.b64 %t11, %t8, #6;
        setp.ne.or.u64 %p0, %t11, 0, %p0;
        mov.u32 %fault, #7;
        @%p0 bra FAIL;
        ld.const.u64 %t3, [%t9];
        add.u64 %t3, %t3, %t8;
        ld.const.u64 %t10, [%t9+16];
        ld.const.v2.u32 {%w0, %w1}, [%t9+24];
        mul.lo.u32 %w0, %w0, %instance;
        and.b32 %w0, %w0, #8;
        cvt.u64.u32 %t11, %w0;
        mad.lo.u64 %t3, %t11, %t10, %t3;
        mov.b64 %t8, %arena0;
        """,
        new Values(out).bits(address, "%t8"),
        Long.numberOfTrailingZeros(Region.address(0, 0)),
        regions.size(),
        Values.literal(Region.address(0, -1)),
        bytes,
        alignment - 1,
        faults.number(FindingKind.MISUSE, Observation.Fault.ADDRESS, at),
        layout.capacity() - 1);
    for (int device = 1; device < layout.devices(); device++) {
      out.add("setp.eq.u32 %p0, %w1, #1;\nselp.b64 %t8, %arena#1, %t8, %p0;", device);
    }
    if (layout.sharedBytes() > 0) {
      out.add(
          "cvta.global.u64 %t8, %t8;\ncvta.shared.u64 %t9, sharedMemory;\nsetp.eq.s32 %p0, %w1, #1;\nselp.b64 %t8, %t9, %t8, %p0;",
          DeviceMemoryMap.Copies.SHARED);
    }
    out.add("add.u64 %t3, %t3, %t8;");
    return new Location(layout.sharedBytes() > 0 ? "" : ".global", "%t3", 0);
  }

  /** For each region: its offset, size and stride, then its shuffle and device in one word. */
  String table() {
    if (!computed) {
      return "";
    }
    StringBuilder text =
        new StringBuilder(
            ".const .align 32 .u64 regionTable[" + 4 * (regions.size() + 1) + "] = {\n");
    for (int region = 0; region < regions.size(); region++) {
      DeviceMemoryMap.Copies copies = layout.copiesOf(region);
      text.append(
          "  "
              + copies.offset()
              + ", "
              + regions.get(region).bytes()
              + ", "
              + copies.stride()
              + ", "
              + Values.literal((long) copies.device() << Integer.SIZE | copies.shuffle())
              + ",\n");
    }
    return text + "  0, 0, 0, 0};\n";
  }

  /** Only a litmus test gives shared memory a first value. */
  void initialiseShared() {
    for (int index = 0; index < regions.size(); index++) {
      Region region = regions.get(index);
      for (long offset = 0; isShared(index) && offset < region.bytes(); offset += 8) {
        long bits = region.initialBits(offset, 8);
        if (bits != 0) {
          out.add(
              "st.shared.u64 [sharedMemory+#1], #2;",
              layout.copiesOf(index).offset() + offset,
              Values.literal(bits));
        }
      }
    }
  }

  private boolean isShared(int region) {
    return layout.copiesOf(region).device() == DeviceMemoryMap.Copies.SHARED;
  }
}
