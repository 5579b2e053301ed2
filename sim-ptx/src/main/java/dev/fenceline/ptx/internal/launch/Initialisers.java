package dev.fenceline.ptx.internal.launch;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.decode.Symbols;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.SourceName;
import java.util.function.ToLongFunction;

/** The first values of a module's variables. */
public final class Initialisers {
  private static final int MOST_BYTES = 1 << 26;

  private Initialisers() {}

  /** Whether a module defines it in global or constant memory. */
  public static boolean isInMemory(Declaration variable) {
    return !variable.external()
        && (variable.space().equals("global") || variable.space().equals("const"));
  }

  /** Its first bytes; the rest are zero. */
  public static byte[] of(
      PtxModule module, Declaration variable, ToLongFunction<Declaration> addresses) {
    int size = variable.elementBytes();
    if ((long) variable.initial().size() * size > MOST_BYTES) {
      throw variable.spot().mistake("the initial value is larger than the limit of 64 MiB");
    }
    byte[] bytes = new byte[variable.initial().size() * size];
    for (int i = 0; i < variable.initial().size(); i++) {
      long bits = bitsOf(variable.initial().get(i), module, variable, addresses);
      Fields.put(bytes, (long) i * size, size, bits);
    }
    return bytes;
  }

  private static long bitsOf(
      Argument value,
      PtxModule module,
      Declaration variable,
      ToLongFunction<Declaration> addresses) {
    Type type = Fields.elementOf(variable);
    if (value instanceof Argument.Whole whole) {
      return type.isFloat() ? Arithmetic.convert(type, Type.S64, whole.value()) : whole.value();
    } else if (value instanceof Argument.Real real) {
      return real.as(type);
    } else if (value instanceof Argument.ByteOf part) {
      return bitsOf(part.address(), module, variable, addresses) >>> part.shift();
    } else if (value instanceof Argument.Name name && module.variables().containsKey(name.text())) {
      return addresses.applyAsLong(module.variables().get(name.text())) + name.offset();
    } else if (value instanceof Argument.Name name && module.routines().containsKey(name.text())) {
      return Symbols.addressOf(module, name.text());
    }
    throw variable
        .spot()
        .mistake(
            "the initial value of `%s` names something that the module does not define"
                .formatted(SourceName.of(variable.name())));
  }
}
