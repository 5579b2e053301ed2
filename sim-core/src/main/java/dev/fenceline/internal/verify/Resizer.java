package dev.fenceline.internal.verify;

import dev.fenceline.internal.program.Program;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Builds a program again at other sizes, so that a finding can be shown at a small one. */
public interface Resizer {
  /** For a program that has just one size. */
  Resizer NONE =
      new Resizer() {
        @Override
        public Map<String, Integer> sizes() {
          return Map.of();
        }

        @Override
        public Optional<Program> at(Map<String, Integer> sizes) {
          return Optional.empty();
        }
      };

  /** The sizes in force, defaults included, by a scenario's keys: {@code gpus}, {@code sms}... */
  Map<String, Integer> sizes();

  /**
   * The program with a value for each of those keys, or empty if the kernel refuses them. Blocks
   * are made on demand, so asking for one may still throw a {@code BadInputException}.
   */
  Optional<Program> at(Map<String, Integer> sizes);

  /** A resizer that makes a change to each program. */
  default Resizer andThen(UnaryOperator<Program> change) {
    Resizer plain = this;
    return new Resizer() {
      @Override
      public Map<String, Integer> sizes() {
        return plain.sizes();
      }

      @Override
      public Optional<Program> at(Map<String, Integer> sizes) {
        return plain.at(sizes).map(change);
      }
    };
  }
}
