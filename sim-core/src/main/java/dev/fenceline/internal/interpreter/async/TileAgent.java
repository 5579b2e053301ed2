package dev.fenceline.internal.interpreter.async;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Accesses;
import dev.fenceline.internal.interpreter.Steps;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.interpreter.Word;
import dev.fenceline.internal.program.tile.Tile;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.internal.program.tile.TilePlan;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The one agent of some work on tiles: it reads, hands its result over, and writes. */
final class TileAgent implements Movement {
  private static final List<Type> WIDTHS = List.of(Type.U8, Type.U16, Type.U32, Type.U64);

  /** One aligned access of the tile at a position in its list. */
  private record Part(int tile, long address, int position, Type type, int count) {
    int positionOf(int element) {
      return position + element * type.bytes();
    }
  }

  private final Accesses accesses;
  private final TileResults results;
  private final TilePlan plan;
  private final @Nullable SyncPoint handover;

  TileAgent(Accesses accesses, TileResults results, TilePlan plan, @Nullable SyncPoint handover) {
    this.accesses = accesses;
    this.results = results;
    this.plan = plan;
    this.handover = handover;
  }

  @Nullable String brokenRule() {
    for (Tile tile : plan.tiles()) {
      for (int run = 0; run < tile.runs(); run++) {
        String broken = accesses.brokenRule(tile.address(run), tile.bytes(run), 1);
        if (broken != null) {
          return broken;
        }
      }
    }
    return null;
  }

  @Override
  public long units() {
    return plan.units();
  }

  @Override
  public int agents() {
    return 1;
  }

  @Override
  public boolean holdsSource() {
    return true;
  }

  @Override
  public void run(ThreadState agent, int index, boolean fails) {
    List<Part> parts = partsOf(plan.reads());
    Steps.<Word[]>gather(
        agent,
        parts.size(),
        (reader, i, next) -> {
          Part part = parts.get(i);
          accesses.read(
              reader,
              Word.constant(part.address()),
              part.type(),
              part.count(),
              plan.reads().get(part.tile()).mode(),
              next);
        },
        (loaded, words) -> {
          List<TileData> made = plan.effect().apply(dataOf(parts, words));
          handOver(
              loaded, made, told -> TransferAgent.afterSource(told, writer -> write(writer, made)));
        });
  }

  private List<TileData> dataOf(List<Part> parts, List<Word[]> words) {
    List<TileData> data = plan.reads().stream().map(tile -> new TileData(tile.size())).toList();
    for (int i = 0; i < parts.size(); i++) {
      Part part = parts.get(i);
      for (int element = 0; element < part.count(); element++) {
        Word word = words.get(i)[element];
        data.get(part.tile()).set(part.positionOf(element), part.type().bytes(), word.bits());
        data.get(part.tile()).mark(part.positionOf(element), part.type().bytes(), word.taint());
      }
    }
    return data;
  }

  private void handOver(ThreadState agent, List<TileData> made, Consumer<ThreadState> then) {
    if (handover == null) {
      then.accept(agent);
      return;
    }
    int writes = plan.writes().size();
    long handle =
        results.add(agent.thread, made.size() > writes ? made.get(writes) : new TileData(0));
    agent.emit(
        agent.event(new Action.Arrive(handover, 0), handle, Sources.NONE, Sources.NONE),
        (told, events) -> then.accept(told));
  }

  private void write(ThreadState agent, List<TileData> made) {
    List<Part> parts = partsOf(plan.writes());
    Steps.forEach(
        agent,
        parts.size(),
        (writer, i, next) -> {
          Part part = parts.get(i);
          Tile tile = plan.writes().get(part.tile());
          Word address = Word.constant(part.address());
          Word[] words = wordsOf(part, made.get(part.tile()));
          if (tile.reduces()) {
            accesses.reduce(
                writer, address, tile.operator(), tile.type(), words[0], tile.mode(), next);
          } else {
            accesses.write(writer, address, part.type(), words, tile.mode(), next);
          }
        },
        TransferAgent::complete);
  }

  private static Word[] wordsOf(Part part, TileData data) {
    Word[] words = new Word[part.count()];
    int width = part.type().bytes();
    for (int element = 0; element < words.length; element++) {
      int at = part.positionOf(element);
      words[element] =
          new Word(data.get(at, width), Sources.NONE, -1, false, data.taint(at, width));
    }
    return words;
  }

  private static List<Part> partsOf(List<Tile> tiles) {
    List<Part> parts = new ArrayList<>();
    for (int index = 0; index < tiles.size(); index++) {
      Tile tile = tiles.get(index);
      for (int run = 0; run < tile.runs(); run++) {
        for (int done = 0, bytes; done < tile.bytes(run); done += bytes) {
          long address = tile.address(run) + done;
          bytes =
              tile.reduces() ? tile.type().bytes() : Tile.widestAt(address, tile.bytes(run) - done);
          Type type = WIDTHS.get(Integer.numberOfTrailingZeros(Math.min(Long.BYTES, bytes)));
          parts.add(
              new Part(index, address, tile.position(run) + done, type, bytes / type.bytes()));
        }
      }
    }
    return parts;
  }
}
