package dev.fenceline.internal.interpreter;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A register file that is cheap to copy: copies share each chunk until they write to it. */
public final class Registers {
  private static final int CHUNK = 16;

  private @Nullable Word[] @Nullable [] chunks;
  private boolean ownsTable;

  /** Whether any has held an undefined or unspecified value. */
  public boolean tainted;

  /** The last chunk that it copied, and a bit for each of the first ones that it has. */
  private int ownedChunk = -1;

  private long ownedChunks;

  Registers(int count) {
    chunks = new Word[count / CHUNK + 1][];
  }

  private Registers(Registers other) {
    chunks = other.chunks;
    tainted = other.tainted;
  }

  /** A copy. This one must not be written afterwards. */
  Registers copy() {
    return new Registers(this);
  }

  public Word get(int register) {
    @Nullable Word[] chunk = chunks[register / CHUNK];
    Word word = chunk == null ? null : chunk[register % CHUNK];
    return word == null ? Word.ZERO : word;
  }

  public void set(int register, Word word) {
    tainted |= word.taint() != null;
    if (!ownsTable) {
      chunks = chunks.clone();
      ownsTable = true;
    }
    int index = register / CHUNK;
    long bit = index < Long.SIZE ? 1L << index : 0;
    if (ownedChunk != index && (ownedChunks & bit) == 0) {
      ownedChunks |= bit;
      chunks[index] = chunks[index] == null ? new Word[CHUNK] : chunks[index].clone();
      ownedChunk = index;
    }
    chunks[index][register % CHUNK] = word;
  }

  /** Sets all other registers to 0. */
  void retain(BitSet live) {
    @Nullable Word[] @Nullable [] old = chunks;
    chunks = new Word[old.length][];
    ownsTable = true;
    ownedChunk = -1;
    ownedChunks = 0;
    for (int register = live.nextSetBit(0);
        register >= 0;
        register = live.nextSetBit(register + 1)) {
      @Nullable Word[] chunk = old[register / CHUNK];
      Word word = chunk == null ? null : chunk[register % CHUNK];
      if (word != null) {
        set(register, word);
      }
    }
  }
}
