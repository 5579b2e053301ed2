package dev.fenceline.internal.engine;

import dev.fenceline.internal.execution.Event;

/** An instruction of one thread. */
public record Point(int thread, int pc) {
  public static Point of(Event event) {
    return new Point(event.thread(), event.pc());
  }
}
