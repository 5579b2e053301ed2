/**
 * Checks a whole program by running its host, and checking the work that it queues in batches.
 *
 * <p>A task is checked by itself, from the memory that the earlier ones left. That covers all its
 * executions unless it conflicts with a task that it does not follow; then those are undone, and
 * checked together. A batch leaves marks on the bytes that differ between its executions. Where the
 * host or a kernel turns out to need such a byte, the host is run again for each result.
 *
 * <p>Start at {@code WholeProgram}, which makes the runs that {@code Decisions} calls for. A {@code
 * ModelledGpus} serves one: {@code GpuMemory} holds its memory, {@code HostPages} watches the
 * host's accesses, {@code TaskOrder} orders its tasks, and {@code Backlog} cuts them into batches
 * for a {@code BatchRunner}.
 */
@NullMarked
package dev.fenceline.cli.internal.host.check;

import org.jspecify.annotations.NullMarked;
