package dev.fenceline.cli.internal.witness;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.util.Collection;

/** Writes one value, or the fields of one object. */
interface WitnessFields<T> {
  void write(T value) throws IOException;

  static <T> void objects(
      JsonGenerator out, String key, Collection<T> values, WitnessFields<T> fields)
      throws IOException {
    list(
        out,
        key,
        values,
        value -> {
          out.writeStartObject();
          fields.write(value);
          out.writeEndObject();
        });
  }

  static <T> void list(JsonGenerator out, String key, Collection<T> values, WitnessFields<T> item)
      throws IOException {
    out.writeArrayFieldStart(key);
    for (T value : values) {
      item.write(value);
    }
    out.writeEndArray();
  }
}
