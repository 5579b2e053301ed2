package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Declared;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.report.Defect;
import java.util.stream.Stream;

/** A load through the read-only cache, of memory that is written while its kernel runs. */
final class NonCoherentLoads {
  private NonCoherentLoads() {}

  static Stream<Fix> fixes(Symptom symptom) {
    String why =
        "Non-coherent load: `__ldg` and `const __restrict__` promise that nothing writes this memory while the kernel runs, so the load may be hoisted or served from a stale cache.";
    return symptom
        .accesses()
        .filter(access -> access.kind() == Defect.Access.Kind.NON_COHERENT)
        .flatMap(access -> symptom.chain(access.site()).stream())
        .flatMap(
            statement -> Stream.concat(withoutLdg(why, statement), withoutRestrict(why, statement)))
        .map(Fix::of);
  }

  private static Stream<Step> withoutLdg(String why, Statement statement) {
    return Invocation.in(statement.head(), "__ldg").stream()
        .map(
            call ->
                Step.replace(
                    why,
                    call.span(),
                    call.inside()
                        .match("&\\s*(" + Expressions.PLACE + ")")
                        .map(found -> found.text(1))
                        .orElse("*" + Expressions.operand(call.inside().text()))));
  }

  private static Stream<Step> withoutRestrict(String why, Statement statement) {
    return statement.head().findAll("\\w+").stream()
        .flatMap(name -> Declared.of(name.span(0)).stream())
        .filter(declared -> declared.span().has("\\bconst\\b.*__restrict"))
        .map(
            declared ->
                Step.replace(
                    why,
                    declared.span(),
                    declared.span().text().replaceFirst("__restrict(__)?\\s*", "")));
  }
}
