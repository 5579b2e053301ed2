package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.ptx.internal.decode.SharedWindow.FULL_ALIGNMENT;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.SourceName;
import java.util.ArrayList;
import java.util.List;

/**
 * Checks that a {@code .global} access is not in shared memory, and that no access needs more
 * alignment than its variable declares (PTX ISA 5.4.5). The engines see neither: an address is
 * generic there, and every variable starts a region.
 */
final class AddressChecks {
  private static final int LEAST_DYNAMIC_ALIGNMENT = 16;

  private record Access(
      Emitter.Insertion before, Object holder, Operand address, boolean global, int bytes) {}

  private final Emitter out;
  private final Symbols symbols;
  private final Provenance provenance = new Provenance();
  private final List<Access> accesses = new ArrayList<>();
  private int dynamicOffset;

  AddressChecks(Emitter out, Symbols symbols) {
    this.out = out;
    this.symbols = symbols;
  }

  void follow(Step s) {
    provenance.follow(s);
    symbols.addresses().window().follow(s);
  }

  /** As {@link Addresses#of}, for an access that is aligned to some bytes and comes next. */
  Operand of(Step s, int position, String space, int bytes) {
    Operand address = symbols.addresses().of(s, position, space);
    if (!space.equals("param") && !space.equals("local")) {
      Provenance.holders(s, s.bracketed(position, 1).get(0))
          .forEach(
              holder ->
                  accesses.add(
                      new Access(out.reserve(), holder, address, space.equals("global"), bytes)));
    }
    return address;
  }

  /** Adds the checks, once the whole kernel is decoded. */
  void insert() {
    List<Declaration> variables = List.copyOf(symbols.variables().keySet());
    dynamicOffset = dynamicOffset(variables, false);
    for (Access access : accesses) {
      out.insert(access.before(), () -> check(access, variables));
    }
    symbols.addresses().window().insert(variable -> skew(variable, variables));
  }

  /**
   * How far past a multiple of 1,024 the dynamic shared memory starts; ask after {@link #insert}.
   */
  int dynamicOffset() {
    return dynamicOffset;
  }

  /**
   * To tensor copies and descriptors, a variable is no more aligned than it declares. Its generic
   * address is, so the two agree only as long as nothing looks at the low bits of that.
   */
  private int skew(Declaration variable, List<Declaration> variables) {
    if (variable.count() == 0) {
      return dynamicOffset(variables, symbols.addresses().window().hasTiles());
    }
    return !symbols.addresses().window().hasTiles()
            || (provenance.showsGenericLowBits() && isAlignedByReading(variable))
        ? 0
        : alignmentOf(variable) % FULL_ALIGNMENT;
  }

  private static int alignmentOf(Declaration variable) {
    return Math.max(
        LEAST_DYNAMIC_ALIGNMENT, Math.max(variable.alignment(), variable.elementBytes()));
  }

  /**
   * A kernel that looks at the low bits of its address finds it no more aligned than it declares.
   */
  private int dynamicOffset(List<Declaration> variables, boolean forTiles) {
    List<Declaration> shared = variables.stream().filter(Declaration::takesSharedMemory).toList();
    List<Declaration> dynamic = shared.stream().filter(variable -> variable.count() == 0).toList();
    int declared = dynamic.stream().mapToInt(AddressChecks::alignmentOf).max().orElse(0);
    boolean matters =
        declared < FULL_ALIGNMENT
            && dynamic.stream()
                .anyMatch(
                    variable ->
                        forTiles || provenance.reaches(variable, Provenance.Place.LOW_BITS));
    return !matters
            || (dynamic.size() == shared.size()
                && out.grounds().holds(Assumption.ALIGNED_DYNAMIC_SHARED))
        ? 0
        : declared;
  }

  /** Such a kernel may align the address by itself, so that the check could be a false alarm. */
  private boolean isAlignedByReading(Declaration variable) {
    return provenance.reaches(variable, Provenance.Place.LOW_BITS)
        && out.grounds().holds(Assumption.ALIGNED_VARIABLES);
  }

  private void check(Access access, List<Declaration> variables) {
    if (access.global() && provenance.reaches(Provenance.Place.GENERIC_SHARED, access.holder())) {
      out.misuse(
          symbols.addresses().isShared(access.address()),
          "this `.global` access has an address in shared memory");
    }
    for (Declaration variable : variables) {
      if (dynamicOffset > 0
          && variable.count() == 0
          && provenance.reaches(variable, access.holder())) {
        Operand before = out.op(SUB, U64, symbols.addressOf(variable), access.address());
        out.misuse(
            out.op(LT, U64, out.op(SUB, U64, before, 1), dynamicOffset),
            "out of bounds: this access is before the start of the dynamic shared memory");
      }
      if (variable.count() > 0
          && !variable.isLiteral()
          && variable.alignment() < access.bytes()
          && variable.elementBytes() < access.bytes()
          && provenance.reaches(variable, access.holder())
          && !isAlignedByReading(variable)) {
        out.misuse(
            out.op(
                LT,
                U64,
                out.op(SUB, U64, access.address(), symbols.addressOf(variable)),
                variable.bytes()),
            "misaligned: this access needs %s-byte alignment, which `%s` does not declare; add `__align__(%1$s)`"
                .formatted(access.bytes(), SourceName.of(variable.name()).simple()));
      }
    }
  }
}
