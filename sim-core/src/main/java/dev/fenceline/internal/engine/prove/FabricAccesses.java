package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.engine.prove.FabricTransfer.Side;
import dev.fenceline.internal.interpreter.async.Piece;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;

/**
 * Moves the data of fabric operations. Their writes are strong, as any may be a flag. Their reads
 * must follow each write as weak ones must, and so acquire nothing. A chunk is taken to tear, which
 * only adds executions.
 */
@SuppressWarnings("NullAway.Init") // Set for each operation.
final class FabricAccesses {
  private final ProofRun run;
  private final Accessor by;
  private Warp warp;
  private int lane;
  private FabricTransfer transfer;

  FabricAccesses(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  void move(Warp issuer, int itsLane, FabricTransfer moved) {
    warp = issuer;
    lane = itsLane;
    transfer = moved;
    Transfer instruction = moved.instruction();
    for (long chunk = 0; chunk < moved.bytes(); chunk += instruction.chunk()) {
      for (Piece piece : moved.pieces()) {
        int bytes = piece.type().bytes();
        for (int i = 0; i < piece.count(); i++) {
          long at = chunk + piece.offset() + (long) i * bytes;
          if (instruction.fetches()) {
            fetch(at, piece.type());
          } else {
            push(at, piece.type());
          }
        }
      }
    }
  }

  private void push(long at, Type type) {
    Operator operator = transfer.instruction().operator();
    long value = read(transfer.local(), at, type.bytes());
    for (Side replica : transfer.replicas()) {
      begin(replica, FabricTransfer.WRITTEN);
      long offset = replica.offset() + at;
      if (operator == Operator.MOVE) {
        put(replica.storage(), offset, type.bytes(), value, transfer.local().offset() + at);
      } else {
        requireUnmarked(transfer.local(), at, type.bytes());
        requireUnmarked(replica, at, type.bytes());
        SyncWord word =
            run.words.access(
                replica.storage(), offset, type.bytes(), type.bytes(), Scope.SYS, true);
        run.chains.update(
            word, newWrite(), new Operation(operator, type, Arithmetic.normalise(type, value)));
      }
    }
  }

  /** A put has no size of its own: it writes the words that other accesses make of its bytes. */
  private void put(Storage storage, long offset, int bytes, long value, long source) {
    Storage local = transfer.local().storage();
    for (int done = 0; done < bytes; ) {
      SyncWord word = run.words.forPut(storage, offset + done, Integer.lowestOneBit(bytes | done));
      run.words.judge(word, Scope.SYS, true);
      run.taints.moved(local, source + done, storage, word.offset, word.bytes);
      if (word.reads != null && run.taints.mayBeAt(storage, word.offset, word.bytes, false)) {
        throw run.refuse(Attempt.Reason.UNSUPPORTED, by.position());
      }
      long bits = value >>> (Byte.SIZE * done) & -1L >>> (Long.SIZE - Byte.SIZE * word.bytes);
      run.chains.append(word, newWrite(), bits, false);
      done += word.bytes;
    }
  }

  private void fetch(long at, Type type) {
    int bytes = type.bytes();
    Side source = transfer.replicas().get(0);
    long first = read(source, at, bytes);
    List<Operation> others = new ArrayList<>();
    for (Side replica : transfer.replicas().subList(1, transfer.replicas().size())) {
      long value = Arithmetic.normalise(type, read(replica, at, bytes));
      requireUnmarked(replica, at, bytes);
      requireUnmarked(source, at, bytes);
      others.add(new Operation(transfer.instruction().operator(), type, value));
    }
    if (!Operation.commute(first, others)) {
      run.doubt(Attempt.Reason.ROUNDED, by.position());
    }

    Side local = transfer.local();
    begin(local, FabricTransfer.WRITTEN);
    by.path = WarpAccess.Path.FETCH;
    Page page = local.storage().page(local.offset() + at, bytes);
    run.weak.write(page, local.offset() + at, bytes, lane);
    page.set(local.offset() + at, bytes, Operation.applyAll(first, others));
    run.taints.moved(
        source.storage(), source.offset() + at, local.storage(), local.offset() + at, bytes);
  }

  private void requireUnmarked(Side side, long at, int bytes) {
    if (run.taints.mayBeAt(side.storage(), side.offset() + at, bytes, false)) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, by.position());
    }
  }

  private long read(Side side, long at, int bytes) {
    long offset = side.offset() + at;
    begin(side, FabricTransfer.READ);
    Page page = side.storage().page(offset, bytes);
    run.weak.read(page, offset, bytes, 1 << lane);
    SyncWord word = page.word(page.granuleOf(offset));
    Version stale =
        word != null && word.contested && word.bytes == bytes && run.deviates() ? word.last : null;
    while (stale != null && !stale.hidesEarlierFrom(by)) {
      stale = stale.previous;
    }
    if (stale == null || stale.value == page.get(offset, bytes)) {
      return page.get(offset, bytes);
    }
    run.tookStaleValues = true;
    return stale.value;
  }

  private StrongWrite newWrite() {
    StrongWrite write = new StrongWrite(by, Scope.SYS, run.joins);
    write.heads = transfer.heads();
    return write;
  }

  private void begin(Side side, int time) {
    by.of(warp, lane, transfer, side.route(), time);
    run.weak.begin();
  }
}
