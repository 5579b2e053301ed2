package dev.fenceline.ptx.internal.launch;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.launch.HostWaits.Queue;
import java.util.ArrayList;
import java.util.List;

/**
 * The host's wait for a scenario's setup. One host thread waits for each stream of the setup, and
 * every other stream waits for that thread.
 *
 * @param calls how many launches belong to the setup
 */
record SetupEnd(int calls, Site site) {
  List<Launch> launches(List<Call> all, Memory memory) {
    List<Queue> streams = Queue.of(all);
    if (calls == 0 || streams.size() == 1) {
      return List.of();
    }
    // The streams of the setup come first.
    int busy = Queue.of(all.subList(0, calls)).size();
    HostWaits waits = new HostWaits(memory.hidden("setup ended", busy));
    List<Launch> launches = new ArrayList<>();
    for (int i = 0; i < streams.size(); i++) {
      List<Instruction> code = new ArrayList<>();
      for (int other = 1; i == 0 && other < busy; other++) {
        waits.await(other, code);
      }
      if (i < busy) {
        code.add(waits.signal(i));
      }
      if (i > 0) {
        waits.await(0, code);
      }
      launches.add(streams.get(i).onHost(Launch.SETUP_END, 1, new Code(code, 1, pc -> site)));
    }
    return launches;
  }
}
