package dev.fenceline.internal.program;

import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/**
 * The qualifiers of a memory access. The scope of a weak one means nothing.
 *
 * @param undivided whether a vector is one access that does not tear, as PTX's {@code .b128} is
 * @param isVolatile whether it is CUDA's {@code volatile}, which is strong only on a word whose
 *     value is tested
 * @param tensorCore the tcgen05 operation that makes it, if one does
 */
public record Mode(
    Order order,
    Scope scope,
    Proxy proxy,
    boolean undivided,
    boolean isVolatile,
    @Nullable TensorCoreAccess tensorCore) {
  public static final Mode VOLATILE =
      new Mode(Order.RELAXED, Scope.SYS, Proxy.GENERIC, false, true);

  /** What {@link #VOLATILE} comes to on any other word. */
  public static final Mode VOLATILE_DATA =
      new Mode(Order.WEAK, Scope.CTA, Proxy.GENERIC, false, true);

  /** PTX's {@code ld.global.nc}: only the start or end of a launch orders it with a write. */
  public static final Mode NON_COHERENT = new Mode(Order.WEAK, Scope.SYS, Proxy.TEXTURE);

  public static final Mode WEAK = of(Order.WEAK, Scope.CTA);

  /** The store of a {@code cp.async}. It is as weak, but a reading tells it from others. */
  public static final Mode COPIED = of(Order.WEAK, Scope.GPU);

  public Mode(Order order, Scope scope, Proxy proxy, boolean undivided, boolean isVolatile) {
    this(order, scope, proxy, undivided, isVolatile, null);
  }

  public Mode(Order order, Scope scope, Proxy proxy) {
    this(order, scope, proxy, false, false);
  }

  public static Mode of(Order order, Scope scope) {
    return new Mode(order, scope, Proxy.GENERIC);
  }

  public static Mode of(TensorCoreAccess access) {
    return new Mode(Order.WEAK, Scope.CTA, Proxy.ASYNC, false, false, access);
  }

  /** Whether what follows a store of this kind does not race with what the store follows. */
  public boolean passesOnOverwritten() {
    return equals(WEAK) || equals(COPIED) || tensorCore != null;
  }

  /** The same, for a vector that does not tear. */
  public Mode whole() {
    return new Mode(order, scope, proxy, true, isVolatile);
  }
}
