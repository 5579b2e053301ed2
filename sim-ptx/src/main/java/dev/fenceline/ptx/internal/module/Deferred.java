package dev.fenceline.ptx.internal.module;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A part of a module that is parsed when it is first asked for. */
final class Deferred<T> implements Supplier<T> {
  private final Supplier<T> parser;
  private @Nullable T parsed;

  Deferred(Supplier<T> parser) {
    this.parser = parser;
  }

  @Override
  public synchronized T get() {
    if (parsed == null) {
      parsed = parser.get();
    }
    return parsed;
  }
}
