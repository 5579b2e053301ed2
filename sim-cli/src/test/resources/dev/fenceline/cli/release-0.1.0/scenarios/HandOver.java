import static dev.fenceline.kernel.Order.*;
import static dev.fenceline.kernel.Scope.*;

import dev.fenceline.kernel.*;

public class HandOver implements Kernel {
  @Override
  public void define(Host host) {
    Order put = host.booleanParam("release", true, "whether the flag releases") ? RELEASE : RELAXED;
    Buffer data = host.buffer("data", Type.U32, 1);
    Buffer flag = host.buffer("flag", Type.U32, 1);

    host.launch("hand over", t -> {
      int next = (t.rank() + 1) % t.ranks();
      t.store(data.on(next).at(0), 42);
      t.store(flag.on(next).at(0), 1, put, SYS);
      t.await(flag.at(0), ACQUIRE, SYS, seen -> seen.is(1));
      t.checkEquals(t.load(data.at(0)), 42, "the data came with the flag");
    }).threads(1);
  }
}
