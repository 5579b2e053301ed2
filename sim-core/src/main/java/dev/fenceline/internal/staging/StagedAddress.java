package dev.fenceline.internal.staging;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;

/**
 * An address that is worked out when a thread uses it, so that it can be made outside any thread.
 *
 * @param offset in bytes, as a U64
 */
record StagedAddress(Base base, StagedValue offset, Type type, Proxy proxy) implements Address {
  /** Past every buffer, yet well short of the next region. */
  private static final long FAR = 1L << 35;

  private static final StagedValue NO_OFFSET = StagedValue.constant(Type.U64, 0);

  /** Where an address counts from. */
  interface Base {
    /** A U64. */
    Value start(StagedThread thread);
  }

  static StagedAddress at(Base base, Type type) {
    return new StagedAddress(base, NO_OFFSET, type, Proxy.GENERIC);
  }

  static StagedAddress of(Address address) {
    return Refusal.unlessOurs(StagedAddress.class, address, "address");
  }

  Value resolve(StagedThread thread) {
    // Any farther, and an offset could come round to another buffer and pass for an address in it.
    StagedValue near =
        offset.isConstant() && -Region.FARTHEST <= offset.bits() && offset.bits() <= Region.FARTHEST
            ? offset
            : limit(Operator.MAX, limit(Operator.MIN, offset, Region.FARTHEST), -Region.FARTHEST);
    return sum(StagedValue.of(base.start(thread)), near);
  }

  @Override
  public Address plus(long elements) {
    return movedBy(distance(elements) * type.bytes());
  }

  @Override
  public Address plus(Value elements) {
    return plusBytes(StagedValue.of(elements).integer("an index").to(Type.U64).times(type.bytes()));
  }

  @Override
  public Address plusBytes(long bytes) {
    return movedBy(distance(bytes));
  }

  @Override
  public Address plusBytes(Value bytes) {
    Value moved = offset.plus(StagedValue.of(bytes).integer("an offset").to(Type.U64));
    return new StagedAddress(base, StagedValue.of(moved), type, proxy);
  }

  @Override
  public Address as(Type other) {
    return new StagedAddress(base, offset, requireNonNull(other), proxy);
  }

  @Override
  public Address via(Proxy other) {
    if (other == Proxy.TENSORMAP) {
      throw new Refusal(
          "only tensor copies, which need CUDA or PTX, go through the TENSORMAP proxy");
    } else if (other == Proxy.ASYNC || other == Proxy.FABRIC) {
      throw new Refusal(
          "loads and stores cannot go through the "
              + other
              + " proxy; use "
              + (other == Proxy.ASYNC ? "`t.bulk()`" : "`t.fabric()`"));
    }
    return new StagedAddress(base, offset, type, requireNonNull(other));
  }

  private Address movedBy(long bytes) {
    return new StagedAddress(base, sum(offset, StagedValue.ofBits(Type.U64, bytes)), type, proxy);
  }

  /** Nearly all addresses are constants, for which the general arithmetic is slow. */
  private static StagedValue sum(StagedValue a, StagedValue b) {
    return a.isConstant() && b.isConstant()
        ? StagedValue.ofBits(Type.U64, a.bits() + b.bits())
        : StagedValue.of(a.plus(b));
  }

  private static StagedValue limit(Operator side, Value bytes, long limit) {
    StagedValue bound = StagedValue.constant(Type.S64, limit);
    return StagedValue.compute(
        side, Type.S64, Type.U64, StagedValue.of(bytes), bound, StagedValue.constant(Type.U32, 0));
  }

  private static long distance(long steps) {
    if (steps > FAR || steps < -FAR) {
      throw new Refusal("the index or offset " + steps + " lies outside any buffer");
    }
    return steps;
  }
}
