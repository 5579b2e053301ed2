package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.launch.Call;
import dev.fenceline.ptx.internal.launch.Datum;
import dev.fenceline.ptx.internal.launch.Extent;
import dev.fenceline.ptx.internal.launch.ProgramBuilder;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceText;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Kernels as nvcc compiled them get the verdicts in their comments; {@code cases.h} has the form.
 */
class IdiomsTest {
  private static final Path FOLDER =
      dev.fenceline.cli.Call.ROOT.resolve(
          "sim-cli/src/test/resources/dev/fenceline/cli/internal/cuda");
  private static final Pattern CASE =
      Pattern.compile(
          "(?m)^// check (\\d+)x(\\d+) (\\d+) (\\w+)(?: (\\w+): (\\d+))?(?: \\| (.*))?$(?=(?:\\n//.*)*+\\nKERNEL\\((\\w+))");

  @TestFactory
  List<DynamicTest> eachKernelGetsItsVerdict() throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    for (String name : List.of("spins", "lookalikes", "language", "library")) {
      String source = Files.readString(FOLDER.resolve(name + ".cu"));
      PtxModule module = PtxModule.read(name, Files.readString(FOLDER.resolve(name + ".ptx")));
      List<MatchResult> cases = CASE.matcher(source).results().toList();
      assertThat(cases)
          .hasSize((int) source.lines().filter(line -> line.startsWith("// check")).count());
      cases.forEach(
          one -> tests.add(dynamicTest(one.group(8) + one.group(), () -> check(module, one))));
    }
    return tests;
  }

  private static void check(PtxModule module, MatchResult one) {
    String expected = one.group(4);
    Predicate<List<Diagnosis>> found =
        findings ->
            findings.stream().anyMatch(finding -> finding.kind().name().equalsIgnoreCase(expected));
    Report report =
        Verifier.check(
            Grounds.read(grounds -> program(module, one, grounds)),
            Options.DEFAULT
                .withTimeout(Duration.ofSeconds(Long.getLong("fenceline.seconds", 120)))
                .withEnough(found));
    if (expected.equals("pass") || expected.equals("inconclusive")) {
      assertThat(report.verdict().name()).as(report::text).isEqualToIgnoringCase(expected);
    } else {
      assertThat(report.findings())
          .as(report::text)
          .matches(findings -> found.test(List.copyOf(findings)));
    }
    if (one.group(7) != null) {
      assertThat(report.caveats()).anyMatch(caveat -> caveat.contains(one.group(7)));
    } else if (expected.equals("pass")) {
      assertThat(report.caveats()).isEmpty();
    }
  }

  private static Program program(PtxModule module, MatchResult one, Grounds grounds) {
    Routine kernel = module.kernelsNamed(one.group(8)).get(0);
    ProgramBuilder builder = new ProgramBuilder(module, new Machine(1, 1), grounds);
    List<Datum> values =
        List.of(
            buffer(builder, "data"),
            buffer(builder, "flags"),
            new Datum.Whole(new BigInteger(one.group(3))));
    builder.launch(
        new Call(
            kernel,
            0,
            0,
            1,
            extent(one.group(1)),
            extent(one.group(2)),
            "cluster".equals(one.group(5)) ? Optional.of(extent(one.group(6))) : Optional.empty(),
            "sharedBytes".equals(one.group(5)) ? Integer.parseInt(one.group(6)) : 0,
            IntStream.range(0, values.size())
                .mapToObj(i -> builder.argument(kernel, i, List.of(values.get(i))))
                .toList()));
    return builder.build(kernel.name(), SourceText.NONE);
  }

  private static Datum buffer(ProgramBuilder builder, String name) {
    return new Datum.Pointer(builder.memory().buffer(name, Type.U32, gpu -> 16).address(0));
  }

  private static Extent extent(String size) {
    return Extent.of(List.of(Long.parseLong(size)));
  }
}
