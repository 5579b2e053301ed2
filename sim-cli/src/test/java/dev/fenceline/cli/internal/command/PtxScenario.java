package dev.fenceline.cli.internal.command;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Writes a PTX kernel and its scenario. The body finds {@code p} on the first thread of the grid.
 */
final class PtxScenario {
  /** Every thread adds one to a word, by a load and a store. */
  static final String BUMP =
      """
      ld.global.u32 v, [words];
      add.u32 v, v, 1;
      st.global.u32 [words], v;
      """;

  private PtxScenario() {}

  static Path write(Path folder, String name, String body, String sizes) throws IOException {
    Files.createDirectories(folder);
    Files.writeString(
        folder.resolve(name + ".ptx"),
        """
        .version 8.0
        .target sm_90
        .address_size 64
        .visible .entry k(.param .u64 buffer) {
        .reg .b64 words;
        .reg .b32 t, b, v;
        .reg .pred p, q;
        ld.param.u64 words, [buffer];
        mov.u32 t, %tid.x;
        mov.u32 b, %ctaid.x;
        or.b32 v, t, b;
        setp.eq.u32 p, v, 0;
        """
            + body
            + "ret;\n}\n");
    String quoted = name.chars().mapToObj("\\u%04x"::formatted).reduce("", String::concat);
    return Files.writeString(
        folder.resolve(name + ".yaml"),
        """
        source: "%s.ptx"
        gpus: 1
        %s
        buffers: {words: {type: u32, count: 4}}
        launches: [{kernel: k, blocks: blocks, threads: threads, args: [words]}]
        """
            .formatted(quoted, sizes));
  }

  static Path write(Path folder, String name, String body) throws IOException {
    return write(folder, name, body, "blocks: 1\nthreads: 2");
  }
}
