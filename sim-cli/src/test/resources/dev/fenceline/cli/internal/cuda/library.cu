// CUDA's own libraries, which bring their own loops and inline PTX.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/ptx>
#include <cuda/semaphore>
#include "cases.h"

namespace cg = cooperative_groups;
using Flag = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;
using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;
#pragma nv_diag_suppress static_var_with_dynamic_init

// check 2x1 0 pass
// check 2x1 1 race
// check 2x1 2 hang
KERNEL(atomicWait) {
  SENDS;
  Flag(*flags).wait(0, cuda::memory_order_acquire);
  RECEIVED;
}

// check 2x1 0 race
KERNEL(blockScope) {
  SENDS;
  while (cuda::atomic_ref<unsigned, cuda::thread_scope_block>(*flags).load() == 0) {}
  RECEIVED;
}

// check 3x1 0 pass
KERNEL(weakCasLock) {
  Flag lock(*flags);
  for (unsigned free = 0; !lock.compare_exchange_weak(free, 1, cuda::memory_order_acquire); free = 0) {}
  data[0]++;
  lock.store(0, cuda::memory_order_release);
}

// check 2x1 0 pass
KERNEL(byteAndFloatAtomics) {
  cuda::atomic_ref<unsigned char, cuda::thread_scope_device> count(((unsigned char*)flags)[1]);
  cuda::atomic_ref<float, cuda::thread_scope_device> most(*(float*)data);
  most.fetch_max(1.5f + blockIdx.x, cuda::memory_order_relaxed);
  if (count.fetch_add(1, cuda::memory_order_acq_rel) == 1) assert(most.load() == 2.5f);
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> mutex(1);
__device__ cuda::counting_semaphore<cuda::thread_scope_device, 8> items(0);
__device__ cuda::latch<cuda::thread_scope_device> gate(2);
__device__ cuda::barrier<cuda::thread_scope_device> everyone(2);

// check 2x1 0 pass
KERNEL(semaphores) {
  mutex.acquire();
  data[1]++;
  mutex.release();
  if (blockIdx.x == 0) { data[0] = 7; items.release(); } else { items.acquire(); RECEIVED; }
}

// check 2x1 0 pass
// check 1x1 0 hang
KERNEL(latch) {
  data[blockIdx.x] = 7;
  gate.arrive_and_wait();
  assert(data[blockIdx.x ^ 1] == 7);
}

// check 2x1 0 pass
KERNEL(deviceBarrier) {
  data[blockIdx.x] = 7;
  everyone.arrive_and_wait();
  assert(data[blockIdx.x ^ 1] == 7);
  everyone.arrive_and_wait();
  data[blockIdx.x] = 8;
}

// check 3x2 0 pass
// check 2x2 1 race
KERNEL(gridSync) {
  cg::grid_group grid = cg::this_grid();
  data[grid.thread_rank()] = 7;
  grid.sync();
  assert(data[(grid.thread_rank() + 2) % grid.size()] == 7);
  if (!v) grid.sync();
  data[grid.thread_rank()] = 8;
}

// check 1x8 0 pass
// check 1x32 0 pass
KERNEL(tiles) {
  auto tile = cg::tiled_partition<4>(cg::this_thread_block());
  unsigned first = threadIdx.x & ~3;
  assert(cg::reduce(tile, threadIdx.x, cg::plus<unsigned>()) == 4 * first + 6);
  assert(cg::inclusive_scan(tile, 1) == tile.thread_rank() + 1);
  assert(tile.shfl(threadIdx.x, 2) == first + 2 && tile.ballot(threadIdx.x & 1) == 10);
  assert(tile.match_any(threadIdx.x / 2) == (threadIdx.x & 2 ? 12 : 3));
}

// check 1x3 0 pass
KERNEL(coalesced) {
  auto active = cg::coalesced_threads();
  unsigned first = active.thread_rank() == 0 ? atomicAdd(flags, active.size()) : 0;
  data[active.shfl(first, 0) + active.thread_rank()] = 1;
}

// check 1x3 0 pass
// check 1x2 1 race
KERNEL(blockBarrier) {
  __shared__ BlockBarrier barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  data[threadIdx.x] = 7;
  auto token = barrier.arrive();
  if (!v) barrier.wait(std::move(token));
  assert(data[(threadIdx.x + 1) % blockDim.x] == 7);
}

// check 1x2 0 pass
// check 1x2 1 race
KERNEL(copyOnBarrier) {
  __shared__ BlockBarrier barrier;
  __shared__ alignas(16) unsigned tile[4];
  if (threadIdx.x == 0) { init(&barrier, blockDim.x); cuda::ptx::fence_proxy_async(); }
  __syncthreads();
  cuda::memcpy_async(cg::this_thread_block(), tile, data, cuda::aligned_size_t<16>(16), barrier);
  if (v) __syncthreads(); else barrier.arrive_and_wait();
  flags[threadIdx.x] = tile[3];
}

// check 1x2 0 pass
// check 1x2 1 race
KERNEL(groupCopy) {
  __shared__ unsigned tile[2];
  auto block = cg::this_thread_block();
  cg::memcpy_async(block, tile, data, cuda::aligned_size_t<4>(8));
  if (v) block.sync(); else cg::wait(block);
  assert(tile[threadIdx.x ^ 1] == 0);
}

// check 1x2 0 pass | toolkit-activemask
KERNEL(pipeline) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 1> state;
  __shared__ unsigned tile[2];
  auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  for (int step = 0; step < 1; step++) {
    pipe.producer_acquire();
    cuda::memcpy_async(block, tile, data + 2 * step, cuda::aligned_size_t<4>(8), pipe);
    pipe.producer_commit();
    pipe.consumer_wait();
    assert(tile[threadIdx.x ^ 1] == 0);
    pipe.consumer_release();
  }
}

// check 2x2 0 pass cluster: 2
// check 2x1 1 race cluster: 2
KERNEL(clusterMemory) {
  __shared__ unsigned mine;
  auto cluster = cg::this_cluster();
  if (threadIdx.x == 0) mine = 7 + blockIdx.x;
  cluster.sync();
  assert(*cluster.map_shared_rank(&mine, blockIdx.x ^ 1) == 7 + (blockIdx.x ^ 1));
  if (!v) cluster.sync();
}

// check 1x1 0 pass
// check 1x1 1 race
KERNEL(bulkStore) {
  __shared__ uint4 tile;
  tile = make_uint4(7, 7, 7, 7);
  if (!v) cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
  cuda::ptx::cp_async_bulk(cuda::ptx::space_global, cuda::ptx::space_shared, data, &tile, 16);
  cuda::ptx::cp_async_bulk_commit_group();
  cuda::ptx::cp_async_bulk_wait_group(cuda::ptx::n32_t<0>());
}

// check 1x2 0 pass
// check 1x2 1 misuse
KERNEL(arrivesWithoutWaiting) {
  __shared__ uint64_t barrier;
  if (threadIdx.x == 0) { cuda::ptx::mbarrier_init(&barrier, 1); cuda::ptx::mbarrier_arrive(&barrier); }
  if (threadIdx.x == 0 && !v) while (!cuda::ptx::mbarrier_try_wait_parity(&barrier, 0)) {}
  __syncthreads();
  if (threadIdx.x == 1) cuda::ptx::mbarrier_arrive(&barrier);
  else if (!v) while (!cuda::ptx::mbarrier_try_wait_parity(&barrier, 1)) {}
}
