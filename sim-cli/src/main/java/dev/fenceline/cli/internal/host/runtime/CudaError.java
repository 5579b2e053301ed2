package dev.fenceline.cli.internal.host.runtime;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The values of {@code cudaError_t} that a call here can give. */
enum CudaError {
  SUCCESS(0, "no error"),
  INVALID_VALUE(1, "invalid argument"),
  MEMORY_ALLOCATION(2, "out of memory"),
  INVALID_CONFIGURATION(9, "invalid configuration argument"),
  INVALID_PITCH_VALUE(12, "invalid pitch argument"),
  INVALID_SYMBOL(13, "invalid device symbol"),
  INVALID_MEMCPY_DIRECTION(21, "invalid copy direction for memcpy"),
  MISSING_CONFIGURATION(52, "__global__ function call is not configured"),
  INVALID_DEVICE_FUNCTION(98, "invalid device function"),
  INVALID_DEVICE(101, "invalid device ordinal"),
  INVALID_RESOURCE_HANDLE(400, "invalid resource handle"),
  ILLEGAL_STATE(401, "the operation cannot be performed in the present state"),
  NOT_READY(600, "device not ready"),
  PEER_ACCESS_ALREADY_ENABLED(704, "peer access is already enabled"),
  PEER_ACCESS_NOT_ENABLED(705, "peer access has not been enabled"),
  HOST_MEMORY_ALREADY_REGISTERED(
      712, "part or all of the requested memory range is already mapped"),
  HOST_MEMORY_NOT_REGISTERED(713, "pointer does not correspond to a registered memory region"),
  COOPERATIVE_LAUNCH_TOO_LARGE(720, "too many blocks in cooperative launch"),
  STREAM_CAPTURE_UNSUPPORTED(900, "operation not permitted when stream is capturing"),
  STREAM_CAPTURE_MERGE(902, "operation would result in a merge of separate capture sequences"),
  STREAM_CAPTURE_UNMATCHED(903, "capture was not initiated in this stream"),
  STREAM_CAPTURE_UNJOINED(904, "capturing stream has unjoined work"),
  STREAM_CAPTURE_ISOLATION(905, "dependency created on uncaptured work in another stream"),
  STREAM_CAPTURE_IMPLICIT(
      906, "operation would make the legacy stream depend on a capturing blocking stream"),
  CAPTURED_EVENT(907, "operation not permitted on an event last recorded in a capturing stream"),
  GRAPH_EXEC_UPDATE_FAILURE(910, "the graph update was not performed"),
  INVALID_CLUSTER_SIZE(912, "a kernel launch error has occurred due to cluster misconfiguration");

  final int code;
  final String text;

  CudaError(int code, String text) {
    this.code = code;
    this.text = text;
  }

  static Optional<CudaError> withCode(int code) {
    return Stream.of(values()).filter(error -> error.code == code).findFirst();
  }

  /** As CUDA's headers spell it. */
  String symbol() {
    return Stream.of(name().split("_"))
        .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
        .collect(Collectors.joining("", this == SUCCESS ? "cuda" : "cudaError", ""));
  }

  /** As the driver's headers spell it. */
  String driverSymbol() {
    return (this == SUCCESS ? "CUDA_" : "CUDA_ERROR_")
        + (this == MEMORY_ALLOCATION ? "OUT_OF_MEMORY" : name());
  }

  /** For an error that a right program may meet, and handle. */
  CallFailure returned() {
    return new CallFailure(CallFailure.Effect.RETURNED, this, "");
  }

  /** For an error that means a bug. A host that ignored it would pass with its work left undone. */
  @SuppressWarnings("AnnotateFormatMethod")
  CallFailure misuse(String why, Object... parts) {
    return new CallFailure(CallFailure.Effect.MISUSE, this, why.formatted(parts));
  }
}
