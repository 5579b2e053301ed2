package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Site;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.zip.CRC32C;

/** Tells whether a run of the host repeats the calls of the one before, as far as it must. */
final class CallLog {
  private IntArrayList previous = new IntArrayList();
  private IntArrayList hashes = new IntArrayList();
  private int repeated;

  /** Starts a run, whose first calls are to be as they were. */
  void begin(int toRepeat) {
    previous = hashes;
    hashes = new IntArrayList();
    repeated = toRepeat;
  }

  int size() {
    return hashes.size();
  }

  /** Returns false if the call should have been another. */
  boolean add(Site site, Object what) {
    int hash = Objects.hash(site.file(), site.line(), what);
    hashes.add(hash);
    return hashes.size() > repeated || previous.getInt(hashes.size() - 1) == hash;
  }

  /** What a task that is no kernel does, with a checksum for its data. */
  static Object summary(Work work) {
    if (work instanceof Work.Upload upload) {
      CRC32C sum = new CRC32C();
      upload.parts().forEach(sum::update);
      return List.of(upload.to(), sum.getValue());
    }
    return Move.of(work).changes() ? work : Optional.ofNullable(Move.of(work).to());
  }
}
