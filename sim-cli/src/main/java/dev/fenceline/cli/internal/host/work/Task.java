package dev.fenceline.cli.internal.host.work;

import dev.fenceline.internal.program.Site;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A piece of queued work. It also follows all that the host had waited for when it was submitted.
 *
 * @param after the tasks that end before it starts, directly or not
 * @param dependsOn the kernel that it follows by programmatic dependent launch; that one is not in
 *     {@code after}, but its own predecessors are
 * @param call the CUDA function, as reports name it
 * @param site the host's line
 */
public record Task(
    Work work, int gpu, List<Ticket> after, @Nullable Ticket dependsOn, String call, Site site) {
  /** Stands for a submitted task; a later one has a higher number. */
  public record Ticket(long number) {}
}
