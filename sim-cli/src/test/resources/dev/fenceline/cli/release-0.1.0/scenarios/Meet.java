import dev.fenceline.kernel.*;
import dev.fenceline.models.nccl.*;

public class Meet implements Kernel {
  @Override
  public void define(Host host) {
    DevComm comm = DevComm.requirements().barriers(host.blocks()).declare(host);
    host.launch(
        "meet",
        t -> {
          try (var barrier =
              BarrierSession.world(Coop.cta(t), Gin.of(t, comm, 0), t.blockIdx(), false)) {
            barrier.sync(Order.ACQ_REL, FenceLevel.NONE);
          }
        });
  }
}
