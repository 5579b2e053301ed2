package dev.fenceline.internal.engine.enumerate;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.ThreadState;
import java.util.List;

/**
 * One way in which a thread could run alone, if its reads got the values that it guesses.
 *
 * @param last where it stops; a thread may stop at any wait, in case the meeting never fills
 * @param agents the agents that it starts
 */
record ThreadRun(List<Event> events, ThreadState last, List<ThreadState> agents) {}
