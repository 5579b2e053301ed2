package dev.fenceline.internal.verify;

import dev.fenceline.internal.engine.simulate.Hardware;
import dev.fenceline.internal.program.Machine;
import java.util.Map;

/** What things cost in virtual time: a preset's figures, but for those adjusted. */
public record Costs(Preset preset, Map<Figure, Long> adjusted) {
  public static final Costs DEFAULT = new Costs(Preset.H100_NODE, Map.of());

  public Costs {
    adjusted = Map.copyOf(adjusted);
  }

  public long valueOf(Figure figure) {
    return adjusted.getOrDefault(figure, preset.valueOf(figure));
  }

  Hardware on(Machine machine) {
    return new Hardware(
        machine.sms(),
        machine.blocksPerSm(),
        new Hardware.Link(valueOf(Figure.MEMORY_LATENCY_NS), valueOf(Figure.MEMORY_GBPS)),
        new Hardware.Link(valueOf(Figure.PEER_LATENCY_NS), valueOf(Figure.PEER_GBPS)),
        new Hardware.Link(valueOf(Figure.NETWORK_LATENCY_NS), valueOf(Figure.NETWORK_GBPS)),
        valueOf(Figure.ISSUE_NS),
        valueOf(Figure.SHARED_LATENCY_NS),
        valueOf(Figure.BARRIER_NS),
        valueOf(Figure.FENCE_CTA_NS),
        valueOf(Figure.FENCE_GPU_NS),
        valueOf(Figure.FENCE_SYS_NS),
        valueOf(Figure.LAUNCH_NS),
        valueOf(Figure.ASYNC_START_NS));
  }

  @Override
  public String toString() {
    return preset + (adjusted.isEmpty() ? "" : ", adjusted");
  }
}
