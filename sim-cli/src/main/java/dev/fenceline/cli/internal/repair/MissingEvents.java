package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.source.Change;
import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.report.Defect;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Launches on two streams that use the same memory need an event between them. */
final class MissingEvents {
  static final String WHY =
      "The two launches are on different streams, and nothing orders them, so they may run at once or in either order.";
  private static final String EVENT =
      "Order the two streams with an event: `cudaEventRecord` after the first launch, and `cudaStreamWaitEvent` before this one. Or use one stream.";

  private MissingEvents() {}

  static Stream<Fix> fixes(Symptom symptom) {
    Stream<Fix> fixes =
        between(
            symptom,
            symptom.functions().stream()
                .filter(Statement::isInKernel)
                .map(Statement::name)
                .toList());
    // A wrong value or a hang may name no two accesses, though two launches overlap.
    return symptom
        .unordered()
        .map(race -> race.launches() == Defect.Launches.STREAMS ? fixes : Stream.<Fix>empty())
        .orElseGet(() -> fixes.map(Fix::asGuess));
  }

  private static Stream<Fix> between(Symptom symptom, List<String> kernels) {
    List<Step> inHost =
        inHost(
            kernels.stream()
                .flatMap(kernel -> Launchers.inHost(symptom.sources(), kernel).stream())
                .sorted(Comparator.comparing(launch -> launch.call().name().start()))
                .toList());
    List<Launchers.InScenario> entries =
        Launchers.inScenario(symptom.sources()).stream()
            .filter(launch -> kernels.stream().anyMatch(launch::runs))
            .toList();
    if (entries.isEmpty()) {
      return inHost.stream().map(Fix::of);
    }
    // The scenario stands for the host code, so the two change together.
    return inScenario(entries)
        .map(
            step ->
                inHost.stream()
                    .findFirst()
                    .map(
                        own ->
                            Fix.of(
                                own.with(step.changes())
                                    .adding(step.words().substring(EVENT.length()).strip())))
                    .orElse(Fix.of(step)));
  }

  private static List<Step> inHost(List<Launchers.InHost> launches) {
    List<Step> steps = new ArrayList<>();
    for (int at = 1; at < launches.size(); at++) {
      Launchers.InHost one = launches.get(at - 1);
      Launchers.InHost other = launches.get(at);
      if (!one.stream().equals(other.stream())
          && one.statement().function().equals(other.statement().function())) {
        steps.addAll(waits(one.stream(), other.stream(), other.statement()));
        one.statement()
            .loop()
            .ifPresent(loop -> steps.addAll(waits(other.stream(), one.stream(), one.statement())));
      }
    }
    return steps;
  }

  /** Makes one stream wait for another: by an event that is there already, or by a new one. */
  static List<Step> waits(String first, String second, Statement before) {
    List<Step> steps = new ArrayList<>();
    for (Invocation record : Invocation.in(before.function().span(), "cudaEventRecord")) {
      List<Span> arguments = record.arguments();
      if (!arguments.isEmpty()
          && (arguments.size() > 1 ? arguments.get(1).text() : "0").equals(first)) {
        steps.add(
            Step.before(
                WHY,
                before,
                "cudaStreamWaitEvent(%s, %s);".formatted(second, arguments.get(0).text())));
      }
    }
    String code =
        """
        cudaEvent_t %1$s;
        cudaEventCreateWithFlags(&%1$s, cudaEventDisableTiming);
        cudaEventRecord(%1$s, %2$s);
        cudaStreamWaitEvent(%3$s, %1$s);
        cudaEventDestroy(%1$s);"""
            .formatted(Layout.freshName(before, "earlierWork"), first, second);
    steps.add(
        Step.before(WHY, before, code)
            .saying(
                "Order the two streams with an event: `cudaEventRecord(event, %s); cudaStreamWaitEvent(%s, event);` before this line. Or use one stream."
                    .formatted(first, second)));
    return steps;
  }

  private static Stream<Step> inScenario(List<Launchers.InScenario> entries) {
    List<Step> steps = new ArrayList<>();
    for (int at = 1; at < entries.size(); at++) {
      Launchers.InScenario one = entries.get(at - 1);
      Launchers.InScenario other = entries.get(at);
      String stream = one.launch().stream().map(Given::text).orElse("0");
      if (!stream.equals(other.launch().stream().map(Given::text).orElse("0"))) {
        String name = one.launch().name().map(Given::text).orElse("launch" + at);
        List<Change> ordered = new ArrayList<>(List.of(other.adding("after", name)));
        if (one.launch().name().isEmpty()) {
          ordered.add(one.adding("name", name));
        }
        steps.add(
            new Step(
                WHY,
                EVENT + " In the scenario, `after` stands for the event.",
                other.entry(),
                ordered));
        Change same =
            other
                .entry()
                .find("\\bstream\"?\\s*:\\s*([^,}\\r\\n#]+)")
                .map(found -> found.span(1).strip().replace(stream))
                .orElseGet(() -> other.adding("stream", stream));
        steps.add(
            new Step(
                WHY,
                EVENT + " In the scenario, give it `stream: " + stream + "`.",
                other.entry(),
                List.of(same)));
      }
    }
    return steps.stream();
  }
}
