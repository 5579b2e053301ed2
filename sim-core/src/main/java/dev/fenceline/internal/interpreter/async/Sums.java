package dev.fenceline.internal.interpreter.async;

import dev.fenceline.internal.interpreter.Word;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What combining the replicas of one element can give. Only float sums depend on the order. */
final class Sums {
  private Sums() {}

  static boolean triesOnlySomeOrders(Operator operator, Type type, int replicas) {
    return type.isFloat() && operator == Operator.ADD && replicas > Transfer.MOST_ORDERS_TRIED;
  }

  /** The distinct results. Of more than {@link Transfer#MOST_ORDERS_TRIED} floats, only some. */
  static List<Word> of(Operator operator, Type type, List<Word> words) {
    boolean orderMatters = type.isFloat() && operator == Operator.ADD;
    if (orderMatters && words.size() <= Transfer.MOST_ORDERS_TRIED) {
      return inEveryGrouping(type, words);
    }
    Map<Long, Word> results = new LinkedHashMap<>();
    for (int first = 0; first < (orderMatters ? words.size() : 1); first++) {
      Word sum = words.get(first);
      for (int next = 1; next < words.size(); next++) {
        sum =
            Word.compute(operator, type, sum, words.get((first + next) % words.size()), Word.ZERO);
      }
      results.putIfAbsent(sum.bits(), sum);
    }
    return List.copyOf(results.values());
  }

  /** Builds the sums of each subset from those of its two parts. */
  private static List<Word> inEveryGrouping(Type type, List<Word> words) {
    List<List<Word>> sums = new ArrayList<>(List.of(List.of()));
    for (int subset = 1; subset < 1 << words.size(); subset++) {
      Map<Long, Word> results = new LinkedHashMap<>();
      for (int part = subset & (subset - 1); part > subset - part; part = subset & (part - 1)) {
        for (Word left : sums.get(part)) {
          for (Word right : sums.get(subset - part)) {
            Word sum = Word.compute(Operator.ADD, type, left, right, Word.ZERO);
            results.putIfAbsent(sum.bits(), sum);
          }
        }
      }
      sums.add(
          results.isEmpty()
              ? List.of(words.get(Integer.numberOfTrailingZeros(subset)))
              : List.copyOf(results.values()));
    }
    return sums.get(sums.size() - 1);
  }
}
