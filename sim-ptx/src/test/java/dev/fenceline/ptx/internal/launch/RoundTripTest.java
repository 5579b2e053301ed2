package dev.fenceline.ptx.internal.launch;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.litmus.LitmusReader;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceText;
import dev.fenceline.ptx.internal.writer.PlainPtx;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A program that is printed as PTX and read back has the same outcomes, races and hangs. */
class RoundTripTest {
  private static final int TRIES = Boolean.getBoolean("fenceline.thorough") ? 1000 : 30;
  private static final Pattern RESULT = Pattern.compile("%results\\+(\\d+)");
  private static final Options ALL =
      Options.DEFAULT.withTimeout(Duration.ofMinutes(2)).withEnough(Options.ALL_FAILURES);

  @Test
  void keepsWhatCanHappen() {
    Random random = new Random(1);
    assertThat(
            Stream.generate(() -> litmus(random))
                .limit(TRIES)
                .filter(RoundTripTest::compare)
                .count())
        .isGreaterThan(TRIES * 4L / 5);
  }

  /** Returns false if a search was not complete. */
  private static boolean compare(String litmus) {

    Program original = LitmusReader.read("t.litmus", litmus);
    Report before = Verifier.check(original, ALL);
    Report after = Verifier.check(readBack(original), ALL);
    if (Stream.of(before, after)
        .anyMatch(report -> report.coverage() != Report.Coverage.EXHAUSTIVE)) {
      return false;
    }
    assertThat(after.answer().outcomes()).as(litmus).isEqualTo(before.answer().outcomes());
    assertThat(kinds(after)).as(litmus).isEqualTo(kinds(before));
    return true;
  }

  private static Set<FindingKind> kinds(Report report) {
    return report.findings().stream().map(Diagnosis::kind).collect(Collectors.toSet());
  }

  /**
   * Each register of the question is stored to a buffer of its own, which the new question names.
   */
  private static Program readBack(Program original) {
    PlainPtx ptx = PlainPtx.of(original);
    int gpus = original.machine().gpus();
    PtxModule module =
        PtxModule.read(
            "t.ptx",
            RESULT
                .matcher(ptx.text())
                .replaceAll(
                    at ->
                        "%results+"
                            + ((Long.parseLong(at.group(1)) / Long.BYTES * gpus)
                                << Region.OFFSET_BITS)));
    ProgramBuilder builder = new ProgramBuilder(module, original.machine());
    Map<Integer, Memory.Buffer> buffers = new LinkedHashMap<>();
    for (int position : ptx.parameters()) {
      Region region = original.regions().get(position);
      buffers.put(
          position, builder.memory().buffer(region.name(), region.type(), gpu -> region.count()));
      builder.memory().fill(buffers.get(position), 0, region.initial(), region.fill());
    }
    Question question = original.question();
    List<Memory.Buffer> results =
        question.columns().stream()
            .map(column -> builder.memory().buffer(column.name(), Type.S64, gpu -> 1))
            .toList();
    List<Memory.Buffer> arguments =
        Stream.concat(buffers.values().stream(), results.stream().limit(1)).toList();
    for (int i = 0; i < ptx.entries().size(); i++) {
      PlainPtx.Entry entry = ptx.entries().get(i);
      Routine kernel = module.kernelsNamed(entry.name()).get(0);
      Launch launch = original.launches().get(i);
      builder.launch(
          new Call(
              kernel,
              launch.gpu(),
              launch.stream(),
              1,
              new Extent(entry.blocks(), 1, 1),
              new Extent(entry.threads(), 1, 1),
              Optional.empty(),
              0,
              IntStream.range(0, arguments.size())
                  .mapToObj(
                      at ->
                          builder.argument(
                              kernel, at, List.of(new Datum.Pointer(arguments.get(at).address(0)))))
                  .toList()));
    }
    Program read = builder.build("t", SourceText.NONE);
    List<Question.Column> columns = new ArrayList<>();
    for (Question.Column column : question.columns()) {
      Memory.Buffer buffer =
          column instanceof Question.Column.Memory memory
              ? buffers.get(memory.region())
              : results.get(columns.size());
      columns.add(new Question.Column.Memory(column.name(), buffer.firstRegion()));
    }
    return new Program(
        "t",
        read.machine(),
        read.regions(),
        read.launches(),
        new Question(
            question.quantifier(),
            question.condition(),
            question.filter(),
            columns,
            question.text(),
            question.site()));
  }

  private static String litmus(Random random) {
    int count = 2 + random.nextInt(4) / 3;
    List<List<String>> threads =
        Stream.generate(
                () ->
                    IntStream.range(0, 2 + random.nextInt(5 - count) / 2)
                        .boxed()
                        .flatMap(step -> step(random, step))
                        .toList())
            .limit(count)
            .toList();
    int rows = threads.stream().mapToInt(List::size).max().orElseThrow();
    return IntStream.range(0, count)
            .mapToObj("P%1$s:r0=0; P%1$s:r1=0; P%1$s:r2=0; "::formatted)
            .collect(joining("", "PTX t\n{ x=0; y=0; ", "}\n"))
        + IntStream.range(0, count)
            .mapToObj(
                t -> "P%s@cta %s,gpu %s".formatted(t, random.nextInt(2), random.nextInt(4) / 3))
            .collect(joining(" | ", "", ";\n"))
        + IntStream.range(0, rows)
            .mapToObj(
                row ->
                    threads.stream()
                        .map(thread -> row < thread.size() ? thread.get(row) : "")
                        .collect(joining(" | ", "", ";\n")))
            .collect(joining())
        + IntStream.range(0, count)
            .mapToObj("P%1$s:r0; P%1$s:r1; P%1$s:r2; "::formatted)
            .collect(joining("", "locations [", "y]\nexists (x == 1)"));
  }

  private static Stream<String> step(Random random, int step) {
    String place = pick(random, "x", "y");
    String scope = pick(random, ".cta", ".gpu", ".sys", ".sys");
    String value =
        step > 0 && random.nextInt(4) == 0 ? "r" + (step - 1) : pick(random, "1", "2", "-1");
    String load =
        "ld.%s r%s, %s"
            .formatted(pick(random, "weak", "relaxed" + scope, "acquire" + scope), step, place);
    String store =
        "st.%s %s, %s"
            .formatted(pick(random, "weak", "relaxed" + scope, "release" + scope), place, value);
    String atom =
        "atom.%s%s".formatted(pick(random, "relaxed", "acquire", "release", "acq_rel"), scope);
    return switch (random.nextInt(10)) {
      case 0, 1 -> Stream.of(load);
      case 2, 3, 4 -> Stream.of(store);
      case 5 ->
          Stream.of("fence." + pick(random, "sc", "acq_rel") + scope, pick(random, load, store));
      case 6 ->
          Stream.of(
              "%s.%s r%s, %s, %s"
                  .formatted(atom, pick(random, "add", "exch", "xor"), step, place, value));
      case 7 -> Stream.of("%s.cas r%s, %s, 0, %s".formatted(atom, step, place, value));
      case 8 ->
          Stream.of(load, "beq r%1$s, 0, OVER%1$s".formatted(step), store, "OVER" + step + ":");
      default ->
          Stream.of(
              pick(random, load, "fence.acq_rel" + scope),
              "WAIT" + step + ":",
              load,
              "beq r%1$s, 0, WAIT%1$s".formatted(step));
    };
  }

  private static String pick(Random random, String... options) {
    return options[random.nextInt(options.length)];
  }
}
