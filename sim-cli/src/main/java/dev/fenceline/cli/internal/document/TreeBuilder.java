package dev.fenceline.cli.internal.document;

import dev.fenceline.cli.internal.io.Position;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Assembles a tree from a parser's events, with the rules that both formats share. */
final class TreeBuilder {
  private static final int MAX_DEPTH = 64;

  /** A list or mapping that has not ended. A mapping's children are keys and values in turn. */
  private record Open(Position position, boolean mapping, List<Node> children) {}

  private final Deque<Open> open = new ArrayDeque<>();
  private final Mistakes mistakes;
  private @Nullable Node root;

  TreeBuilder(Mistakes mistakes) {
    this.mistakes = mistakes;
  }

  void open(Position position, boolean mapping) {
    requireRoom(position, 1);
    open.push(new Open(position, mapping, new ArrayList<>()));
  }

  /** Refuses a value with this many levels of its own if it would lie too deep here. */
  void requireRoom(Position position, int levels) {
    if (open.size() + levels > MAX_DEPTH) {
      throw mistakes.at(position, "nesting is deeper than the limit of " + MAX_DEPTH);
    }
  }

  Node close() {
    Open ended = open.pop();
    return add(
        ended.mapping()
            ? new Node.Mapping(ended.position(), entries(ended.children()))
            : new Node.Sequence(ended.position(), List.copyOf(ended.children())));
  }

  Node add(Node node) {
    if (!open.isEmpty()) {
      open.element().children().add(node);
    } else if (root == null || root instanceof Node.Empty) {
      root = node;
    } else if (!(node instanceof Node.Empty)) {
      throw mistakes.at(
          node.position(), "a second document starts here; give each a file of its own");
    }
    return node;
  }

  Node finish(String file) {
    return root == null ? new Node.Empty(new Position(file, 1, 1)) : root;
  }

  private List<Node.Entry> entries(List<Node> children) {
    List<Node.Entry> entries = new ArrayList<>();
    Map<String, Node.Scalar> seen = new HashMap<>();
    for (int i = 0; i < children.size(); i += 2) {
      if (!(children.get(i) instanceof Node.Scalar key)) {
        throw mistakes.at(children.get(i).position(), "a key must be a word, as in `gpus: 2`");
      }
      Node.Scalar first = seen.putIfAbsent(key.text().strip().toLowerCase(Locale.ROOT), key);
      if (first != null) {
        throw mistakes.at(
            key.position(),
            "repeated key `%s`: line %s already has `%s`; keep one of them"
                .formatted(key.text(), first.position().line(), first.text()));
      }
      entries.add(new Node.Entry(key, children.get(i + 1)));
    }
    return List.copyOf(entries);
  }
}
