package dev.fenceline.cli.internal.host.runtime;

/** Ends a CUDA call that does not succeed. */
final class CallFailure extends RuntimeException {
  enum Effect {
    /** The host gets the error, and goes on. */
    RETURNED,
    MISUSE,
    UNSUPPORTED
  }

  final Effect effect;
  final CudaError error;

  CallFailure(Effect effect, CudaError error, String why) {
    super(why, null, false, false);
    this.effect = effect;
    this.error = error;
  }

  /**
   * @param how completes "the call ... is not supported", as in "with a CUDA array"
   */
  static CallFailure unsupported(String how) {
    return new CallFailure(Effect.UNSUPPORTED, CudaError.SUCCESS, how);
  }
}
