/**
 * The {@code fenceline} command. It compiles Java kernels against the class path, so run it there.
 */
// The decompressor and the diff library have only automatic names.
@SuppressWarnings("requires-automatic")
module dev.fenceline.cli {
  requires aircompressor;
  requires com.fasterxml.jackson.core;
  requires dev.fenceline.core;
  requires dev.fenceline.models;
  requires dev.fenceline.ptx;
  requires info.picocli;
  requires io.github.javadiffutils;
  requires java.compiler;
  requires java.management;
  requires java.xml;
  requires org.snakeyaml.engine;

  exports dev.fenceline.cli;

  opens dev.fenceline.cli.internal.command to
      info.picocli;

  uses dev.fenceline.device.Backend;
}
