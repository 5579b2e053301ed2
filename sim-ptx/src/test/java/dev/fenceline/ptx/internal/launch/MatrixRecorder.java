package dev.fenceline.ptx.internal.launch;

/**
 * Prints a Python program that runs each {@link MatrixKernel} on an sm_90a GPU, and prints the
 * lines of {@code matrices.txt}. With an argument, it prints all results in place of their hash.
 */
final class MatrixRecorder {
  private static final String RUN =
      """
      from ctypes import *
      cuda = CDLL("libcuda.so.1")
      def call(name, *arguments):
          error = getattr(cuda, name)(*arguments)
          assert error == 0, (name, error)
      context, module, kernel, out = c_void_p(), c_void_p(), c_void_p(), c_uint64()
      call("cuInit", 0)
      call("cuDevicePrimaryCtxRetain", byref(context), 0)
      call("cuCtxSetCurrent", context)
      call("cuMemAlloc_v2", byref(out), c_size_t(1 << 20))
      def run(name, threads, words, ptx):
          call("cuMemsetD32_v2", out, 0, c_size_t(words))
          call("cuModuleLoadData", byref(module), ptx.encode())
          call("cuModuleGetFunction", byref(kernel), module, b"k")
          arguments = (c_void_p * 2)(addressof(out), addressof(out))
          call("cuLaunchKernel", kernel, 1, 1, 1, threads, 1, 1, 0, None, arguments, None)
          result = (c_uint32 * words)()
          call("cuMemcpyDtoH_v2", result, out, c_size_t(4 * words))
          print(name, "=", " ".join("%08x" % word for word in result), flush=True)
      """;

  private MatrixRecorder() {}

  public static void main(String[] arguments) {
    boolean hashes = arguments.length == 0;
    System.out.println(RUN);
    for (MatrixKernel kernel : MatrixKernel.all()) {
      System.out.printf(
          "run('%s', %d, %d, '''%s''')%n",
          kernel.name(),
          kernel.threads(),
          hashes ? 1 : 1 + kernel.threads() * kernel.results(),
          kernel.ptx(hashes));
    }
  }
}
