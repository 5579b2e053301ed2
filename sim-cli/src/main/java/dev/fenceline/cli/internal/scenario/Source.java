package dev.fenceline.cli.internal.scenario;

import dev.fenceline.cli.internal.io.FileNames;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Where a scenario's program comes from. */
public sealed interface Source {
  /** The text that named it, to blame for a mistake that has no better place. */
  Given given();

  /** The file that holds it, if any. */
  default Optional<Path> file() {
    return Optional.empty();
  }

  /** A kernel that ships with Fenceline. */
  record BuiltIn(Given given) implements Source {}

  /** A kernel in a Java file. */
  record Java(Given given, Path path) implements Source {
    @Override
    public Optional<Path> file() {
      return Optional.of(path);
    }
  }

  /** A litmus test. */
  record Litmus(Given given, Path path) implements Source {
    @Override
    public Optional<Path> file() {
      return Optional.of(path);
    }
  }

  /**
   * A whole program, whose host code runs natively.
   *
   * @param files its sources, or one built binary
   * @param folder where it is built and run
   * @param flags for nvcc, a word each
   */
  record Host(
      Given given,
      List<Path> files,
      List<String> arguments,
      Path folder,
      List<String> flags,
      Optional<Path> compileCommands)
      implements Source {
    /** Whether nvcc would compile or link it. */
    public static boolean isPart(Path path) {
      return List.of("cu", "cpp", "cc", "cxx", "c", "o", "a").contains(FileNames.extension(path));
    }

    public boolean isBuilt() {
      return !isPart(files.get(0));
    }

    @Override
    public Optional<Path> file() {
      return Optional.of(files.get(0));
    }
  }

  /** CUDA or PTX, with the buffers and launches that the scenario gives it. */
  record Cuda(Given given, Path path, CudaPlan plan) implements Source {
    public static boolean reads(Path path) {
      return List.of("cu", "cuh", "h", "hpp", "ptx").contains(FileNames.extension(path));
    }

    public boolean isPtx() {
      return FileNames.extension(path).equals("ptx");
    }

    @Override
    public Optional<Path> file() {
      return Optional.of(path);
    }
  }
}
