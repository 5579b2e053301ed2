package dev.fenceline.cli.internal.witness;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.LazyPicture;
import dev.fenceline.internal.report.Picture;
import java.io.IOException;
import java.util.function.ToIntFunction;

/** Writes the pictures of format 1. */
final class PictureWriter {
  private final JsonGenerator out;
  private final MemoryModel model;
  private final ToIntFunction<Site> sites;

  PictureWriter(JsonGenerator out, MemoryModel model, ToIntFunction<Site> sites) {
    this.out = out;
    this.model = model;
    this.sites = sites;
  }

  /** Leaves the key out if there is nothing to draw. */
  void write(String key, LazyPicture drawing) throws IOException {
    Picture picture = drawing.picture(model).orElse(null);
    if (picture == null) {
      return;
    }
    out.writeObjectFieldStart(key);
    out.writeNumberField("steps", picture.steps());
    out.writeNumberField("threads", picture.threads());
    out.writeNumberField("stuck", picture.stuck());
    WitnessFields.objects(
        out,
        "columns",
        picture.columns(),
        column -> {
          out.writeStringField("gpu", column.gpu());
          out.writeStringField("block", column.block());
          out.writeStringField("thread", column.thread());
        });
    WitnessFields.list(out, "locations", picture.locations(), out::writeString);
    WitnessFields.objects(out, "nodes", picture.nodes(), this::node);
    WitnessFields.objects(out, "edges", picture.edges(), this::edge);
    WitnessFields.objects(out, "cycle", picture.cycle(), this::edge);
    WitnessFields.objects(
        out,
        "waits",
        picture.waits(),
        wait -> {
          out.writeStringField("thread", wait.thread());
          out.writeStringField("does", wait.does());
          out.writeNumberField("site", sites.applyAsInt(wait.site()));
          WitnessFields.list(out, "awaited", wait.awaited(), out::writeString);
          out.writeStringField("cause", wait.cause());
        });
    out.writeEndObject();
  }

  private void node(Picture.Node node) throws IOException {
    out.writeNumberField("column", node.column());
    out.writeStringField("text", node.text());
    out.writeNumberField("site", sites.applyAsInt(node.site()));
    out.writeBooleanField("culprit", node.culprit());
    out.writeStringField("tag", node.tag());
    out.writeNumberField("skipped", node.skipped());
    WitnessFields.objects(
        out,
        "views",
        node.views(),
        view -> {
          out.writeNumberField("column", view.column());
          out.writeNumberField("location", view.location());
          WitnessFields.list(out, "values", view.values(), out::writeString);
        });
  }

  private void edge(Picture.Edge edge) throws IOException {
    out.writeNumberField("from", edge.from());
    out.writeNumberField("to", edge.to());
    out.writeStringField("relation", Spellings.relation(edge.relation()));
    out.writeStringField("label", edge.label());
  }
}
