package dev.fenceline.internal.explain;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.Editor;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.program.edit.Line;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Does to a kernel what a finding's advice says, going by its words and line alone. */
final class Mender {
  private static final Pattern QUALIFIERS =
      Pattern.compile(
          "(?:Make this (\\w+)|Replace this red by an (atom) that is) (\\w+), (\\w+)\\.");
  private static final Pattern PROXY_FENCE =
      Pattern.compile("Add t\\.(?:alias|proxy)Fence\\((\\w*)\\) (before|after) this line\\.");

  private Mender() {}

  static Program mend(Program program, Diagnosis finding) {
    return Editor.apply(
        program, finding.links().stream().flatMap(link -> edits(program, link)).toList());
  }

  private static Stream<Edit> edits(Program program, Diagnosis.Link link) {
    Line line = new Line(requireNonNull(link.site(), link.problem()));
    Matcher qualifiers = QUALIFIERS.matcher(link.change());
    Matcher fence = PROXY_FENCE.matcher(link.change());
    if (qualifiers.matches()) {
      Order order = Order.valueOf(upper(qualifiers.group(3)));
      Scope scope = Scope.valueOf(upper(qualifiers.group(4)));
      return program.launches().stream()
          .flatMap(launch -> launch.blocks().stream())
          .flatMap(block -> block.threads().stream())
          .flatMap(code -> code.instructions().stream())
          .map(InstructionOrdering::of)
          .filter(from -> from != null && !from.isBarrier())
          .distinct()
          .map(
              from ->
                  new Edit.Change(
                      line,
                      from,
                      (qualifiers.group(2) == null ? from : from.asAtom()).with(order, scope)));
    } else if (fence.matches()) {
      InstructionOrdering added =
          fence.group(1).isEmpty()
              ? InstructionOrdering.ALIAS_FENCE
              : InstructionOrdering.proxyFence(Proxy.valueOf(upper(fence.group(1))));
      return Stream.of(new Edit.Add(line, fence.group(2).equals("after"), added));
    } else if (link.change().equals("Add t.fence(SC, SYS) before this line.")) {
      return Stream.of(new Edit.Add(line, false, InstructionOrdering.fence(Order.SC, Scope.SYS)));
    }
    assertThat(link.change()).matches("Add a block barrier, t.syncThreads.*before this .*");
    return Stream.of(new Edit.Add(line, false, InstructionOrdering.BLOCK_BARRIER));
  }

  private static String upper(String word) {
    return word.toUpperCase(Locale.ROOT);
  }
}
