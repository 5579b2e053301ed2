package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A kernel whose body finds the buffer {@code out} in %out, and a scenario that launches it. */
record PtxScenario(Path folder, String directives, String body) {
  PtxScenario(Path folder, String body) {
    this(folder, "", body);
  }

  /** Takes the launch's keys, as in {@code blocks: 2, threads: 4}. */
  Call check(String launch, String... options) throws IOException {
    return run("check", launch, options);
  }

  Call run(String command, String launch, String... options) throws IOException {
    Files.writeString(
        folder.resolve("k.ptx"),
        """
        .version 8.6
        .target sm_90a
        .address_size 64
        .visible .entry k(.param .u64 out) %s {
        .reg .b64 %%out, %%d<8>;
        .reg .b32 %%r<8>;
        .reg .pred %%p<8>;
        ld.param.u64 %%out, [out];
        %s
        ret;
        }
        """
            .formatted(directives, body));
    Path scenario =
        Files.writeString(
            folder.resolve("s.yaml"),
            """
            source: k.ptx
            gpus: 1
            buffers: {out: {type: u32, count: 64}}
            launches: [{kernel: k, args: [out], %s}]
            """
                .formatted(launch));
    return Call.of(Stream.concat(Stream.of(command, scenario), Stream.of(options)).toArray());
  }
}
