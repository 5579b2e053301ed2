package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.cli.internal.source.Variation;
import java.util.Optional;

/**
 * A barrier as some source spells it.
 *
 * @param allows how far the conditions around it may differ from thread to thread
 * @param header one that its code needs, or empty
 * @param remark a sentence on what else it takes, or empty
 */
record Barrier(String code, Variation allows, String header, String remark) {
  private static final String SPELLINGS =
      "__syncthreads|__syncwarp|\\bsync(Threads|Warp|Cluster)\\b|(\\.|::)sync\\s*\\(|arrive_and_wait"
          + "|\\bbar(rier)?(\\.cta|\\.warp)?\\.sync|barrier\\.cluster\\.wait";
  private static final int LONGEST_WRAPPER = 3;

  private Barrier(String code, Variation allows) {
    this(code, allows, "", "");
  }

  static Barrier ofBlock(Statement near) {
    String code =
        switch (near.file().language()) {
          case JAVA -> thread(near) + ".syncThreads();";
          case PTX -> "bar.sync 0;";
          default -> group(near, "this_thread_block").orElse("__syncthreads();");
        };
    return new Barrier(code, Variation.BLOCK);
  }

  static Barrier ofWarp(Statement near) {
    String code =
        switch (near.file().language()) {
          case JAVA -> thread(near) + ".syncWarp(-1);";
          case PTX -> "bar.warp.sync -1;";
          default -> "__syncwarp();";
        };
    return new Barrier(code, Variation.WARP);
  }

  static Barrier ofCluster(Statement near) {
    return switch (near.file().language()) {
      case JAVA -> new Barrier(thread(near) + ".syncCluster();", Variation.GRID);
      case PTX -> new Barrier("barrier.cluster.arrive; barrier.cluster.wait;", Variation.GRID);
      default -> cooperative(near, "this_cluster", "");
    };
  }

  static Barrier ofGrid(Statement near) {
    return cooperative(
        near,
        "this_grid",
        "grid.sync() needs cudaLaunchCooperativeKernel and a grid that fits on the GPU at once; otherwise split the kernel there into two launches.");
  }

  /** One that the threads of a branch already use, such as a named barrier of some warps. */
  static Barrier like(Statement barrier) {
    return new Barrier(barrier.span().text(), Variation.WARP);
  }

  private static Barrier cooperative(Statement near, String getter, String remark) {
    String space =
        near.file()
            .all()
            .find("namespace\\s+(\\w+)\\s*=\\s*(::)?cooperative_groups\\s*;")
            .map(alias -> alias.text(1))
            .orElse("cooperative_groups");
    Optional<String> own = group(near, getter);
    return new Barrier(
        own.orElse(space + "::" + getter + "().sync();"),
        Variation.GRID,
        own.isPresent() ? "" : "cooperative_groups.h",
        remark);
  }

  /** A call on the variable that holds a group, if the function has one by then. */
  private static Optional<String> group(Statement near, String getter) {
    return near.function().body().stream()
        .filter(statement -> statement.is(Statement.Kind.SIMPLE) && statement.precedes(near))
        .flatMap(
            one ->
                one.span().find("(\\w+)\\s*=[\\w\\s:]*" + getter + "\\s*\\(\\s*\\)\\s*;").stream())
        .findFirst()
        .map(found -> found.text(1) + ".sync();");
  }

  /** The name of a Java kernel's {@code GpuThread}. */
  static String thread(Statement near) {
    return near.outwards()
        .flatMap(
            outer -> outer.span().find("(\\w+)\\.(load|store|await|atom|red|cas)\\w*\\(").stream())
        .findFirst()
        .map(found -> found.text(1))
        .orElse("t");
  }

  /** Whether a statement is a barrier, or calls a function that is little else. */
  static boolean isOne(Statement statement, Sources sources) {
    return statement.is(Statement.Kind.SIMPLE)
        && statement.children().isEmpty()
        && (statement.span().has(SPELLINGS)
            || Invocation.in(statement.span(), "\\w+").stream()
                .flatMap(call -> sources.functions(call.name().text()))
                .anyMatch(
                    called ->
                        called.body().size() <= LONGEST_WRAPPER && called.span().has(SPELLINGS)));
  }

  /** The step that puts it in, with all that goes with it. */
  Step complete(Step step) {
    return (header.isEmpty() ? step : step.including(header)).adding(remark);
  }
}
