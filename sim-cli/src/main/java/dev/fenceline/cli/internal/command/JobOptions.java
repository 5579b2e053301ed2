package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.result.Job;
import dev.fenceline.cli.internal.scenario.Expectation;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import java.nio.file.FileSystems;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.PatternSyntaxException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that turn the inputs into the jobs of this call. */
final class JobOptions {
  @Option(
      names = "--sweep",
      paramLabel = "KEY=2..8",
      description = "As --set, for each value of a range or of a list such as 1,32,33.")
  List<String> sweeps = new ArrayList<>();

  @Option(
      names = "--exclude",
      paramLabel = "GLOB",
      description = "Leave out the inputs whose name, path or folder matches.")
  List<String> excluded = new ArrayList<>();

  @Option(
      names = "--shard",
      paramLabel = "K/N",
      description = "Do the Kth of N shares of the inputs, sizes and seeds.")
  @Nullable String shard;

  /** The jobs of all the shards. */
  List<Job> all(List<Input> inputs, List<Setting> fixed) {
    List<PathMatcher> globs = excluded.stream().map(JobOptions::matcher).toList();
    List<List<Setting>> sizes = Sweep.sizes(sweeps, fixed);
    List<Job> jobs = new ArrayList<>();
    for (Input input : inputs) {
      if (globs.stream().anyMatch(glob -> matches(glob, input.file()))) {
        continue;
      }
      if (input instanceof Input.Ready) {
        sizes.forEach(size -> jobs.add(new Job(input, size, Optional.empty())));
      } else {
        jobs.add(Job.of(input));
      }
    }
    if (jobs.isEmpty()) {
      throw new BadInputException("fenceline: no input is left to check");
    }
    return jobs;
  }

  /** Deals the jobs out in turn. Shards that would get none share the runs of a lone input. */
  List<Job> own(List<Job> all, int runs) {
    if (shard == null) {
      return all;
    }
    String where = "--shard " + shard;
    String[] parts = shard.split("/", -1);
    if (parts.length != 2) {
      throw new BadInputException(where + ": write K/N, as in `--shard 1/4`");
    }
    int shards = Given.in(where, parts[1]).count("N", Integer.MAX_VALUE);
    int own = Given.in(where, parts[0]).count("K", shards) - 1;
    if (all.size() >= shards) {
      return IntStream.range(0, all.size())
          .filter(at -> at % shards == own)
          .mapToObj(all::get)
          .toList();
    }
    Job job = all.get(own % all.size());
    long share = own / all.size();
    long shares =
        Math.min(
            isLone(all) && splits(job) ? runs : 1,
            (shards - 1 - own % all.size()) / all.size() + 1);
    if (share >= shares || shares == 1) {
      return share == 0 ? List.of(job) : List.of();
    }
    int from = (int) (runs * share / shares);
    int to = (int) (runs * (share + 1) / shares);
    return List.of(new Job(job.input(), job.swept(), Optional.of(new Job.Runs(from, to - from))));
  }

  /** A share of the runs is a result of its own, and a folder's must be those of the whole call. */
  private static boolean isLone(List<Job> all) {
    return all.get(0).input() instanceof Input.Ready first
        && !first.fromFolder()
        && all.stream().allMatch(job -> job.input().file().equals(first.file()));
  }

  /** A share of the runs could miss an outcome or a finding that is looked for. */
  private static boolean splits(Job job) {
    return job.input() instanceof Input.Ready ready
        && !(ready.scenario().source() instanceof Source.Litmus)
        && (!job.swept().isEmpty()
            || ready.scenario().expectation().stream()
                .allMatch(Expectation.Pass.class::isInstance));
  }

  private static PathMatcher matcher(String glob) {
    // As in .gitignore, `**/` also stands for no folder, and `/` may end a folder's name.
    String plain = glob.replaceFirst("^(\\./|\\*\\*/)+", "").replaceFirst("(?<=.)/+$", "");
    try {
      return FileSystems.getDefault().getPathMatcher("glob:" + plain);
    } catch (PatternSyntaxException e) {
      throw new BadInputException("--exclude " + glob + ": not a glob: " + e.getDescription());
    }
  }

  /** Any run of whole names in the path may match, so that a glob needs no leading folders. */
  private static boolean matches(PathMatcher glob, String file) {
    Path path;
    try {
      path = Path.of(file).normalize();
    } catch (InvalidPathException toldLater) {
      return false;
    }
    for (Path start = path; start != null; start = start.getParent()) {
      int names = start.getNameCount();
      for (int from = 0; from < names; from++) {
        if (glob.matches(start) || glob.matches(start.subpath(from, names))) {
          return true;
        }
      }
    }
    return false;
  }
}
