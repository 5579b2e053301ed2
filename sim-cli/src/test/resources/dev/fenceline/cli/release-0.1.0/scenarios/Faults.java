import static dev.fenceline.kernel.Order.*;
import static dev.fenceline.kernel.Scope.*;

import dev.fenceline.kernel.*;

public class Faults implements Kernel {
  enum Fault {
    RACE,
    ASSERTION,
    HANG,
    MISUSE
  }

  @Override
  public void define(Host host) {
    Fault fault = host.enumParam("fault", Fault.RACE, "what goes wrong");
    Buffer word = host.buffer("word", Type.U32, 1);
    host.launch(
            "fail",
            t -> {
              switch (fault) {
                case RACE -> t.store(word.on(0).at(0), t.rank());
                case ASSERTION -> t.checkEquals(t.load(word.at(0)), 1, "the word is set");
                case HANG -> t.await(word.at(0), ACQUIRE, SYS, seen -> seen.is(1));
                case MISUSE -> t.store(word.at(t.load(word.at(0)).plus(1)), 1);
              }
            })
        .threads(1);
  }
}
