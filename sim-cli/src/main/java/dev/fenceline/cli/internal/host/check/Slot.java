package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Region;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An allocation, as one region of every batch's program. */
final class Slot {
  final int region;
  final Allocation allocation;
  final Region.Space space;

  /** What it holds after the batches so far. */
  Image image;

  /** The free of it that has been queued. */
  @Nullable Queued freedBy;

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

  Ranges whole() {
    return Ranges.of(allocation.address(), allocation.address() + allocation.bytes());
  }

  /** Why a task must not access it, if so. */
  Optional<String> closedTo(Queued task) {
    if (freedBy != null && task.follows(freedBy)) {
      return Optional.of(
          "use after free: %s was freed at %s"
              .formatted(allocation.name(), Words.line(freedBy.task.site())));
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
