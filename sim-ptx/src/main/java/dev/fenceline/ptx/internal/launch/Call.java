package dev.fenceline.ptx.internal.launch;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.module.Routine;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One launch of a kernel on one GPU.
 *
 * @param round which repeat it belongs to, from 1
 * @param cluster as the launch gives it, if it does
 * @param arguments the bytes of each parameter
 * @param after as a {@link dev.fenceline.internal.program.Launch} has it: positions among the
 *     launches that the builder was given
 * @param dependent whether it may overlap the kernel before it in its stream
 * @param line where a whole program's host made it
 */
public record Call(
    Routine kernel,
    int gpu,
    int stream,
    int round,
    Extent blocks,
    Extent threads,
    Optional<Extent> cluster,
    int sharedBytes,
    List<byte[]> arguments,
    List<Integer> after,
    boolean dependent,
    @Nullable Site line) {
  private static final int MOST_IN_BLOCK = 1024;
  private static final int DEEPEST_BLOCK = 64;
  private static final int TALLEST_GRID = 65_535;

  /** A launch that follows only its stream. */
  public Call(
      Routine kernel,
      int gpu,
      int stream,
      int round,
      Extent blocks,
      Extent threads,
      Optional<Extent> cluster,
      int sharedBytes,
      List<byte[]> arguments) {
    this(
        kernel,
        gpu,
        stream,
        round,
        blocks,
        threads,
        cluster,
        sharedBytes,
        arguments,
        List.of(),
        false,
        null);
  }

  Optional<Extent> explicitCluster() {
    return cluster.or(() -> tuning("reqnctapercluster"));
  }

  Extent clusterShape() {
    return explicitCluster().orElse(Extent.ONE);
  }

  /** Refuses what CUDA would not launch. */
  public void validate() {
    Extent shape = clusterShape();
    long most = Math.min(MOST_IN_BLOCK, tuning("maxntid").map(Extent::size).orElse(Long.MAX_VALUE));
    if (threads.size() > most) {
      throw new BadInputException(
          "a block of this kernel has at most %s threads, and this has %s"
              .formatted(most, threads.size()));
    } else if (threads.z() > DEEPEST_BLOCK) {
      throw new BadInputException("a block is at most 64 threads deep, and this is " + threads);
    } else if (Math.max(blocks.y(), blocks.z()) > TALLEST_GRID) {
      throw new BadInputException(
          "a grid has at most 65,535 blocks along y and z, and this is " + blocks);
    } else if (kernel.tuning().containsKey("explicitcluster") && explicitCluster().isEmpty()) {
      throw new BadInputException(
          "this kernel was compiled to run in clusters; give the launch a `cluster`");
    } else if (shape.size() > tuning("maxclusterrank").orElse(shape).size()) {
      throw new BadInputException(
          "a cluster of this kernel has at most %s blocks, and this has %s"
              .formatted(tuning("maxclusterrank").orElseThrow(), shape.size()));
    } else if (!tuning("reqntid").orElse(threads).equals(threads)) {
      throw new BadInputException(
          "this kernel was compiled for `threads: %s`".formatted(tuning("reqntid").orElseThrow()));
    } else if (!tuning("reqnctapercluster").orElse(shape).equals(shape)) {
      throw new BadInputException(
          "this kernel was compiled for `cluster: %s`"
              .formatted(tuning("reqnctapercluster").orElseThrow()));
    } else if (shape.size() < 1 || shape.size() > Region.MOST_PEERS) {
      throw new BadInputException(
          "a cluster has 1 to %s blocks, and this has %s"
              .formatted(Region.MOST_PEERS, shape.size()));
    } else if (!blocks.modulo(shape).equals(new Extent(0, 0, 0))) {
      throw new BadInputException(
          "`blocks` (%s) must be a multiple of the cluster's size (%s)".formatted(blocks, shape));
    }
  }

  private Optional<Extent> tuning(String directive) {
    return Optional.ofNullable(kernel.tuning().get(directive)).map(Extent::of);
  }
}
