package dev.fenceline.cli.internal.host.runtime;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.Predicate;

/** The numbers by which the host knows streams, events, graphs and their nodes. */
final class Handles {
  /** Above the special streams. No number is given twice. */
  private long next = 0x1000;

  private final Map<Long, Object> objects = new HashMap<>();
  private final IdentityHashMap<Object, Long> numbers = new IdentityHashMap<>();

  long of(Object object) {
    return numbers.computeIfAbsent(
        object,
        unknown -> {
          next += 0x10;
          objects.put(next, object);
          return next;
        });
  }

  <T> T get(long handle, Class<T> type, String what) {
    Object object = objects.get(handle);
    if (!type.isInstance(object)) {
      throw CudaError.INVALID_RESOURCE_HANDLE.misuse(
          "its %s was never created, or has been destroyed", what);
    }
    return type.cast(object);
  }

  /** Clean-up code often destroys what it never made, and no work is lost by that. */
  void destroy(long handle, Class<?> type, String what) {
    if (handle == 0) {
      throw CudaError.INVALID_RESOURCE_HANDLE.returned();
    }
    destroy(get(handle, type, what));
  }

  void destroy(Object object) {
    objects.remove(numbers.remove(object));
  }

  void destroyAll(Predicate<Object> doomed) {
    objects.values().stream().filter(doomed).toList().forEach(this::destroy);
  }
}
