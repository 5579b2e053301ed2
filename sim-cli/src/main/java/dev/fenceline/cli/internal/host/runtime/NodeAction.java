package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Site;
import java.util.List;
import java.util.Optional;

/** What a stream is asked to do, in the form that a graph keeps. */
sealed interface NodeAction {
  /** As {@code cudaGraphNodeType}. */
  int type();

  default Optional<Work.Kernel> kernel() {
    return Optional.empty();
  }

  /** Work whose arguments are frozen. A copy or memset in three dimensions has several parts. */
  record Run(List<Work> parts, int gpu, String call, Site site) implements NodeAction {
    @Override
    public int type() {
      Work first = parts.isEmpty() ? null : parts.get(0);
      if (first instanceof Work.Kernel) {
        return 0;
      } else if (first instanceof Work.Fill) {
        return 2;
      } else if (first instanceof Work.Free) {
        return 11;
      }
      return first == null || first instanceof Work.Copy ? 1 : 10;
    }

    @Override
    public Optional<Work.Kernel> kernel() {
      return type() == 0 ? Optional.of((Work.Kernel) parts.get(0)) : Optional.empty();
    }
  }

  record Child(CudaGraph graph) implements NodeAction {
    @Override
    public int type() {
      return 4;
    }
  }

  record Empty() implements NodeAction {
    @Override
    public int type() {
      return 5;
    }
  }

  record WaitForEvent(CudaEvent event) implements NodeAction {
    @Override
    public int type() {
      return 6;
    }
  }

  record RecordEvent(CudaEvent event) implements NodeAction {
    @Override
    public int type() {
      return 7;
    }
  }
}
