/** The backends that run a program on a GPU or on the JVM's threads. */
@SuppressWarnings("requires-automatic") // JNA has only an automatic name.
module dev.fenceline.devices {
  requires com.sun.jna;
  requires dev.fenceline.core;
  requires dev.fenceline.ptx;

  opens dev.fenceline.devices.internal.cuda to
      com.sun.jna;

  provides dev.fenceline.device.Backend with
      dev.fenceline.devices.internal.cuda.CudaBackend,
      dev.fenceline.devices.internal.host.HostBackend;
}
