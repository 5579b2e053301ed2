package dev.fenceline.internal.interpreter.async;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.tile.TileData;
import it.unimi.dsi.fastutil.HashCommon;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;

/** What agents hand to their issuers. An event holds one word, so a hash stands for each result. */
public final class TileResults {
  private record Result(int agent, TileData data) {}

  private final Long2ObjectMap<Result> byHandle = new Long2ObjectOpenHashMap<>(0);

  /** The warps of a block mostly read the same. */
  private final Long2ObjectMap<TileData> byDigest = new Long2ObjectOpenHashMap<>(0);

  public TileData get(long handle) {
    return requireNonNull(byHandle.get(handle)).data();
  }

  int agentOf(long handle) {
    return requireNonNull(byHandle.get(handle)).agent();
  }

  long add(int agent, TileData data) {
    long digest = data.digest();
    TileData kept = byDigest.computeIfAbsent(digest, unused -> data);
    long handle = HashCommon.murmurHash3(digest + agent);
    if (!kept.hasBytesOf(data)
        || byHandle.computeIfAbsent(handle, unused -> new Result(agent, kept)).agent() != agent) {
      throw new IllegalStateException("two results have one hash");
    }
    return handle;
  }

  public void addAll(TileResults other) {
    byHandle.putAll(other.byHandle);
    byDigest.putAll(other.byDigest);
  }
}
