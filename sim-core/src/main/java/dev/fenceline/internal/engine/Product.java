package dev.fenceline.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Cartesian products. */
public final class Product {
  private Product() {}

  /** Calls {@code action} with each way to take one item from every list. */
  public static <T> void forEach(List<? extends List<T>> choices, Consumer<List<T>> action) {
    if (choices.stream().anyMatch(List::isEmpty)) {
      return;
    }
    int[] picks = new int[choices.size()];
    for (int turned = 0; turned >= 0; ) {
      List<T> picked = new ArrayList<>(picks.length);
      for (int i = 0; i < picks.length; i++) {
        picked.add(choices.get(i).get(picks[i]));
      }
      action.accept(picked);
      for (turned = picks.length - 1;
          turned >= 0 && ++picks[turned] == choices.get(turned).size();
          turned--) {
        picks[turned] = 0;
      }
    }
  }
}
