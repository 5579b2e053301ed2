package dev.fenceline.internal.explain.picture;

import dev.fenceline.internal.report.Picture;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What an explanation adds to the picture of its execution. Everything is named by event. */
public final class Marks {
  /** An edge between the instructions of two events. */
  record Arrow(int from, int to, Picture.Relation relation, String label) {}

  private final List<Arrow> arrows = new ArrayList<>();
  private final List<Arrow> cycle = new ArrayList<>();
  private final Map<Integer, String> tags = new LinkedHashMap<>();
  private final List<Picture.Wait> waits = new ArrayList<>();
  private int stuck;

  /** A cause in a few words, such as "No acquire". Most begin with theirs. */
  public static String heading(String problem) {
    if (problem.startsWith("There is no flush")) {
      return "No flush";
    }
    if (problem.matches("There is no [^.]* fence .*")) {
      return "No proxy fence";
    }
    int colon = problem.indexOf(": ");
    return colon > 0 && colon <= 50 ? problem.substring(0, colon) : "No order";
  }

  /** Adds an edge, unless an end is no event. */
  public void arrow(int from, int to, Picture.Relation relation, String label) {
    if (from >= 0 && to >= 0) {
      arrows.add(new Arrow(from, to, relation, label));
    }
  }

  public boolean has(Picture.Relation relation) {
    return arrows.stream().anyMatch(arrow -> arrow.relation() == relation);
  }

  /** Labels an event, and so keeps it in the picture. The first label stands. */
  public void tag(int id, String text) {
    if (id >= 0) {
      tags.putIfAbsent(id, text);
    }
  }

  void cycle(List<Arrow> edges) {
    cycle.addAll(edges);
  }

  /** Lists some of a hang's waits. */
  public void waits(List<Picture.Wait> some, int all) {
    waits.addAll(some);
    stuck = all;
  }

  List<Arrow> arrows() {
    return arrows;
  }

  List<Arrow> cycle() {
    return cycle;
  }

  Map<Integer, String> tags() {
    return tags;
  }

  public List<Picture.Wait> waits() {
    return waits;
  }

  int stuck() {
    return stuck;
  }
}
