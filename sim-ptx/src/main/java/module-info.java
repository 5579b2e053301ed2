/** Reads litmus tests and PTX, and writes PTX. It has no public API. */
// The other modules are built after this one, and ANTLR has only an automatic name.
@SuppressWarnings({"module", "requires-automatic"})
module dev.fenceline.ptx {
  requires dev.fenceline.core;
  requires org.antlr.antlr4.runtime;

  exports dev.fenceline.ptx.internal.launch to
      dev.fenceline.cli;
  exports dev.fenceline.ptx.internal.litmus to
      dev.fenceline.cli;
  exports dev.fenceline.ptx.internal.module to
      dev.fenceline.cli;
  exports dev.fenceline.ptx.internal.writer to
      dev.fenceline.devices;
}
