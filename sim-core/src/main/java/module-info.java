/** Kernels, their checker, and the service interface of devices. */
// The other modules are built after this one, and fastutil has only an automatic name.
@SuppressWarnings({"module", "requires-automatic"})
module dev.fenceline.core {
  requires static transitive org.jspecify;
  requires it.unimi.dsi.fastutil.core;

  exports dev.fenceline.check;
  exports dev.fenceline.device;
  exports dev.fenceline.kernel;
  exports dev.fenceline.internal to
      dev.fenceline.cli,
      dev.fenceline.devices,
      dev.fenceline.ptx,
      dev.fenceline.testkit;
  exports dev.fenceline.internal.advice to
      dev.fenceline.cli;
  exports dev.fenceline.internal.device to
      dev.fenceline.cli,
      dev.fenceline.devices,
      dev.fenceline.ptx;
  exports dev.fenceline.internal.program to
      dev.fenceline.cli,
      dev.fenceline.devices,
      dev.fenceline.ptx,
      dev.fenceline.testkit;
  exports dev.fenceline.internal.program.analysis to
      dev.fenceline.ptx;
  exports dev.fenceline.internal.program.edit to
      dev.fenceline.cli,
      dev.fenceline.testkit;
  exports dev.fenceline.internal.program.tile to
      dev.fenceline.cli,
      dev.fenceline.ptx;
  exports dev.fenceline.internal.program.tensor to
      dev.fenceline.ptx;
  exports dev.fenceline.internal.program.matrix to
      dev.fenceline.ptx;
  exports dev.fenceline.internal.report to
      dev.fenceline.cli,
      dev.fenceline.testkit;
  exports dev.fenceline.internal.report.text to
      dev.fenceline.cli;
  exports dev.fenceline.internal.staging to
      dev.fenceline.testkit;
  exports dev.fenceline.internal.verify to
      dev.fenceline.cli,
      dev.fenceline.testkit;
}
