/* The layout of cudaDeviceProp changes between releases, so it is filled in here, from attributes. */
#include <cuda_runtime_api.h>
#include <string.h>

#include "standin.h"

#define FILL(field, attribute) cudaDeviceGetAttribute(&value, cudaDevAttr##attribute, gpu), to->field = value

EXPORTED cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *to, int gpu) {
  struct cudaDeviceProp identity;
  int value = 0;
  memset(&identity, 0, sizeof identity);
  const uint64_t words[6] = {(uintptr_t)identity.name, (uintptr_t)&identity.uuid,
                             (uintptr_t)&identity.totalGlobalMem, (uint64_t)gpu};
  cudaError_t error = (cudaError_t)forward("cudaGetDeviceProperties", words, NULL);
  if (error != cudaSuccess) return error;
  *to = identity;
  FILL(sharedMemPerBlock, MaxSharedMemoryPerBlock);
  FILL(regsPerBlock, MaxRegistersPerBlock);
  FILL(warpSize, WarpSize);
  FILL(memPitch, MaxPitch);
  FILL(maxThreadsPerBlock, MaxThreadsPerBlock);
  FILL(maxThreadsDim[0], MaxBlockDimX);
  FILL(maxThreadsDim[1], MaxBlockDimY);
  FILL(maxThreadsDim[2], MaxBlockDimZ);
  FILL(maxGridSize[0], MaxGridDimX);
  FILL(maxGridSize[1], MaxGridDimY);
  FILL(maxGridSize[2], MaxGridDimZ);
  FILL(totalConstMem, TotalConstantMemory);
  FILL(major, ComputeCapabilityMajor);
  FILL(minor, ComputeCapabilityMinor);
  FILL(textureAlignment, TextureAlignment);
  FILL(texturePitchAlignment, TexturePitchAlignment);
  FILL(multiProcessorCount, MultiProcessorCount);
  FILL(canMapHostMemory, CanMapHostMemory);
  FILL(concurrentKernels, ConcurrentKernels);
  FILL(ECCEnabled, EccEnabled);
  FILL(pciBusID, PciBusId);
  FILL(asyncEngineCount, AsyncEngineCount);
  FILL(unifiedAddressing, UnifiedAddressing);
  FILL(memoryBusWidth, GlobalMemoryBusWidth);
  FILL(l2CacheSize, L2CacheSize);
  FILL(persistingL2CacheMaxSize, MaxPersistingL2CacheSize);
  FILL(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
  FILL(streamPrioritiesSupported, StreamPrioritiesSupported);
  FILL(globalL1CacheSupported, GlobalL1CacheSupported);
  FILL(localL1CacheSupported, LocalL1CacheSupported);
  FILL(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
  FILL(regsPerMultiprocessor, MaxRegistersPerMultiprocessor);
  FILL(managedMemory, ManagedMemory);
  FILL(concurrentManagedAccess, ConcurrentManagedAccess);
  FILL(computePreemptionSupported, ComputePreemptionSupported);
  FILL(cooperativeLaunch, CooperativeLaunch);
  FILL(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
  FILL(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor);
  FILL(accessPolicyMaxWindowSize, MaxAccessPolicyWindowSize);
  FILL(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock);
  FILL(hostRegisterSupported, HostRegisterSupported);
  FILL(memoryPoolsSupported, MemoryPoolsSupported);
  FILL(clusterLaunch, ClusterLaunch);
#if CUDART_VERSION < 13000
  FILL(clockRate, ClockRate);
  FILL(memoryClockRate, MemoryClockRate);
  FILL(deviceOverlap, GpuOverlap);
#endif
  return cudaSuccess;
}
