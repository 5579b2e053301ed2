package dev.fenceline.internal.verify;

import dev.fenceline.internal.program.Program;
import java.util.Map;
import java.util.Optional;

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

  /** The program with a value for each of those keys, or empty if the kernel refuses them. */
  Optional<Program> at(Map<String, Integer> sizes);
}
