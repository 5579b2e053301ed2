package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Taint;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An allocation, as one region of every batch's program. */
final class Slot {
  final int region;
  final Allocation allocation;
  final Region.Space space;

  /** What it holds after the batches so far. */
  Image image;

  /** For memory from a pool, the task that allocates it. */
  @Nullable Queued allocatedBy;

  /** The free of it that has been queued. */
  @Nullable Queued freedBy;

  /** The point of {@link Decisions} that most likely made some of its bytes vary. */
  int variesBy = Decisions.NO_POINT;

  Slot(int region, Allocation allocation, Region.Space space, Image image) {
    this.region = region;
    this.allocation = allocation;
    this.space = space;
    this.image = image;
  }

  boolean isOnHost() {
    return allocation.kind() != Allocation.Kind.DEVICE;
  }

  /** Whether its bytes have been let go, as everything to come follows its free. */
  boolean isGone() {
    return image.bytes() < allocation.bytes();
  }

  boolean varies() {
    return image.has(Taint.Origin.ORDER, 0, image.bytes());
  }

  Ranges whole() {
    return Ranges.of(allocation.address(), allocation.address() + allocation.bytes());
  }

  /** Why a task must not access it, if so. */
  Optional<String> closedTo(Queued task) {
    if (freedBy != null && task.comesAfter(freedBy)) {
      return Optional.of(
          "use after free: %s was freed at %s"
              .formatted(allocation.name(), Words.line(freedBy.task.site())));
    } else if (allocatedBy != null
        && task.number > allocatedBy.number
        && !task.follows(allocatedBy)) {
      return Optional.of(
          "%s may not exist yet: the work at %s does not follow its allocation at %s; wait for an event that is recorded after that"
              .formatted(
                  allocation.name(),
                  Words.line(task.task.site()),
                  Words.line(allocatedBy.task.site())));
    }
    return task.isKernel() && !isOnHost() && !task.reaches.get(allocation.gpu())
        ? Optional.of(
            "%s is in the memory of GPU %d, which the launch on GPU %d at %s cannot reach; first call cudaDeviceEnablePeerAccess(%2$d, 0) on GPU %3$d"
                .formatted(
                    allocation.name(),
                    allocation.gpu(),
                    task.task.gpu(),
                    Words.line(task.task.site())))
        : Optional.empty();
  }
}
