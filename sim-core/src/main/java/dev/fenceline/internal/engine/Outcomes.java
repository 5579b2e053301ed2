package dev.fenceline.internal.engine;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Region;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a litmus test's columns off a finished execution. */
public final class Outcomes {
  /** A cell that is part of a memory column. */
  public record Part(int column, long cell, int shift, long initial) {}

  private final Question question;
  private final int[] owners;
  private final List<Part> parts = new ArrayList<>();

  /** Null for a kernel, which has no columns. */
  public static @Nullable Outcomes of(Interpreter interpreter) {
    Question question = interpreter.threads().program().question();
    return question == null ? null : new Outcomes(question, interpreter);
  }

  public Outcomes(Question question, Interpreter interpreter) {
    this.question = question;
    List<Region> regions = interpreter.threads().program().regions();
    owners = new int[question.columns().size()];
    for (int column = 0; column < owners.length; column++) {
      if (question.columns().get(column) instanceof Question.Column.Register register) {
        owners[column] = interpreter.threads().ownerOf(register);
      } else if (question.columns().get(column) instanceof Question.Column.Memory memory) {
        int root =
            regions.get(memory.region()).isAlias()
                ? regions.get(memory.region()).aliasOf()
                : memory.region();
        for (int offset = 0, size; offset < AccessPartition.WORD; offset += size) {
          size =
              interpreter
                  .cells()
                  .sizeAt(AccessPartition.name(root, offset), AccessPartition.WORD - offset);
          parts.add(
              new Part(
                  column,
                  AccessPartition.name(root, offset),
                  8 * offset,
                  regions.get(root).initialBits(offset, size)));
        }
      }
    }
  }

  public Question question() {
    return question;
  }

  /**
   * Calls {@code action} with each way to pick a last write for every observed cell.
   *
   * @param lastWrites the candidates for a cell; none if nothing wrote it
   */
  public void forEach(
      Ending ending,
      Function<Long, List<Event>> lastWrites,
      BiConsumer<List<Long>, List<Event>> action) {
    long[] values = new long[owners.length];
    for (int column = 0; column < owners.length; column++) {
      if (question.columns().get(column) instanceof Question.Column.Register register) {
        values[column] = ending.register(owners[column], register.register());
      }
    }
    Map<Long, List<Event>> candidates = new LinkedHashMap<>();
    parts.forEach(part -> candidates.computeIfAbsent(part.cell(), lastWrites));
    Product.forEach(
        candidates.values().stream().filter(writes -> !writes.isEmpty()).toList(),
        picked -> {
          Map<Long, Long> contents = new HashMap<>();
          picked.forEach(write -> contents.put(write.access().cell(), write.value()));
          long[] outcome = values.clone();
          parts.forEach(
              part ->
                  outcome[part.column()] |=
                      contents.getOrDefault(part.cell(), part.initial()) << part.shift());
          action.accept(Arrays.stream(outcome).boxed().toList(), picked);
        });
  }
}
