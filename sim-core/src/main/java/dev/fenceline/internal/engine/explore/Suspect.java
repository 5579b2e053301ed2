package dev.fenceline.internal.engine.explore;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.engine.Point;
import java.util.List;

/**
 * A race or fault that the axioms have yet to confirm.
 *
 * @param since the size of the graph when it was spotted
 */
record Suspect(FindingKind kind, List<Node> culprits, int since) {
  List<Point> points() {
    return culprits.stream().map(node -> Point.of(node.event)).toList();
  }
}
