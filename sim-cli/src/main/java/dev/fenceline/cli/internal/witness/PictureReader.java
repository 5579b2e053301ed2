package dev.fenceline.cli.internal.witness;

import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.LazyPicture;
import dev.fenceline.internal.report.Picture;
import java.util.List;
import java.util.function.Function;

/** Reads the pictures of format 1. Whatever it accepts can be drawn. */
final class PictureReader {
  private final Function<WitnessValue, Site> sites;

  PictureReader(Function<WitnessValue, Site> sites) {
    this.sites = sites;
  }

  /** The picture under a key, which may be absent. */
  LazyPicture read(WitnessValue owner, String key) {
    return owner.find(key).map(this::picture).map(LazyPicture::of).orElse(LazyPicture.NONE);
  }

  private Picture picture(WitnessValue json) {
    List<Picture.Column> columns =
        json.get("columns")
            .list(
                column ->
                    new Picture.Column(
                        column.get("gpu").string(),
                        column.get("block").string(),
                        column.get("thread").string()));
    List<String> locations = json.get("locations").list(WitnessValue::string);
    List<Picture.Node> nodes = json.get("nodes").list(node -> node(node, columns, locations));
    json.get("nodes").expect(!nodes.isEmpty(), "at least one node");
    return new Picture(
        columns,
        nodes,
        json.get("edges").list(edge -> edge(edge, nodes)),
        json.get("cycle").list(edge -> edge(edge, nodes)),
        locations,
        json.get("waits")
            .list(
                wait ->
                    new Picture.Wait(
                        wait.get("thread").string(),
                        wait.get("does").string(),
                        sites.apply(wait.get("site")),
                        wait.get("awaited").list(WitnessValue::string),
                        wait.get("cause").string())),
        json.get("steps").natural(),
        json.get("threads").natural(),
        json.get("stuck").natural());
  }

  private Picture.Node node(
      WitnessValue json, List<Picture.Column> columns, List<String> locations) {
    return new Picture.Node(
        position(json.get("column"), columns, "columns"),
        json.get("text").string(),
        sites.apply(json.get("site")),
        json.get("culprit").truth(),
        json.get("tag").string(),
        json.get("skipped").natural(),
        json.get("views")
            .list(
                view ->
                    new Picture.View(
                        position(view.get("column"), columns, "columns"),
                        position(view.get("location"), locations, "locations"),
                        view.get("values").list(WitnessValue::string))));
  }

  private static Picture.Edge edge(WitnessValue json, List<Picture.Node> nodes) {
    return new Picture.Edge(
        position(json.get("from"), nodes, "nodes"),
        position(json.get("to"), nodes, "nodes"),
        json.get("relation").oneOf(Picture.Relation.values(), Spellings::relation),
        json.get("label").string());
  }

  private static int position(WitnessValue json, List<?> list, String name) {
    json.expect(json.natural() < list.size(), "the position of an entry in `" + name + "`");
    return json.natural();
  }
}
