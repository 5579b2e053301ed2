package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import java.util.List;
import java.util.stream.Stream;

/** A kernel with a grid barrier needs a cooperative launch, without which the barrier traps. */
final class CooperativeLaunches {
  private static final String WHY =
      "grid.sync() works only in a cooperative launch, and traps in any other.";

  private CooperativeLaunches() {}

  static Stream<Fix> fixes(Symptom symptom) {
    return symptom.finding().sites().stream()
        .filter(site -> site.callsToolkit() && symptom.finding().message().contains("traps"))
        .map(symptom::chain)
        .filter(chain -> !chain.isEmpty() && Barrier.isOne(chain.get(0), symptom.sources()))
        .map(chain -> of(chain.get(chain.size() - 1).name(), symptom.sources()));
  }

  /** Makes each launch of a kernel cooperative. */
  static Fix of(String kernel, Sources sources) {
    return new Fix(
        Launchers.inHost(sources, kernel).stream().map(CooperativeLaunches::step).toList());
  }

  /**
   * Unlike {@code cudaLaunchCooperativeKernel}, this form converts the arguments as a call does.
   */
  private static Step step(Launchers.InHost launch) {
    Statement statement = launch.statement();
    List<Span> shape = launch.call().configuration();
    String attribute =
        Layout.freshName(statement, "cooperative")
            + (isAlone(launch) ? "" : statement.span().line());
    String kernel = statement.span().text().replaceFirst("\\s*<<<.*", "");
    String arguments = launch.call().inside().text();
    List<String> code =
        List.of(
            "cudaLaunchAttribute " + attribute + " = {cudaLaunchAttributeCooperative};",
            attribute + ".val.cooperative = 1;",
            "cudaLaunchConfig_t %sConfig = {dim3(%s), dim3(%s), %s, %s, &%1$s, 1};"
                .formatted(
                    attribute,
                    shape.get(0).text(),
                    shape.get(shape.size() > 1 ? 1 : 0).text(),
                    shape.size() > 2 ? "size_t(" + shape.get(2).text() + ")" : "0",
                    launch.stream()),
            "cudaLaunchKernelEx(&%sConfig, %s%s);"
                .formatted(attribute, kernel, arguments.isEmpty() ? "" : ", " + arguments));
    return new Step(
        WHY,
        "Launch it with `cudaLaunchCooperativeKernel`, or with `cudaLaunchKernelEx` and `cudaLaunchAttributeCooperative`.",
        statement.span(),
        Layout.instead(statement, code));
  }

  private static boolean isAlone(Launchers.InHost launch) {
    return Invocation.in(launch.statement().function().span(), launch.call().name().text()).size()
        == 1;
  }
}
