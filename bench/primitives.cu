// The synchronisation that ordinary kernels are built from, one kind for each value of KIND. Each leaves
// the number of blocks in *total.
#include <cassert>
#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/latch>

enum Kind { BLOCK_BARRIER, DEVICE_BARRIER, GRID_SYNC, LATCH, SPIN_LOCK, TICKET_LOCK, LAST_BLOCK, WORK_COUNTER, SWAP_LOOP };

using Counter = cuda::atomic_ref<int, cuda::thread_scope_device>;

struct State {
  cuda::barrier<cuda::thread_scope_device> barrier;
  cuda::latch<cuda::thread_scope_device> latch;
  int next, serving;
};

__device__ int self() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void prepare(State* state) {
  if (self() != 0) return;
  init(&state->barrier, gridDim.x);
  new (&state->latch) cuda::latch<cuda::thread_scope_device>(gridDim.x * blockDim.x);
}

// Every thread reads what another wrote, in each of some rounds.
template <class Meet>
__device__ void rotate(int* cells, int partner, int rounds, int* total, Meet meet) {
  for (int round = 1; round <= rounds; round++) {
    cells[self()] = round;
    meet();
    assert(cells[partner] == round);
    if (round < rounds) meet();
  }
  if (threadIdx.x == 0) atomicAdd(total, 1);
}

// A whole block adds to one row while its first thread holds a lock.
template <class Lock, class Unlock>
__device__ void addRow(int* row, int* total, Lock lock, Unlock unlock) {
  if (threadIdx.x == 0) lock();
  __syncthreads();
  row[threadIdx.x] += blockIdx.x;
  if (threadIdx.x == 0) *total += 1;
  __syncthreads();
  if (threadIdx.x == 0) unlock();
}

__global__ void run(State* state, int* cells, int* total) {
  __shared__ int drawn;
  const int inNextBlock = (self() + blockDim.x) % (gridDim.x * blockDim.x);
  Counter next(state->next), serving(state->serving);
  if constexpr (KIND == BLOCK_BARRIER) {
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0) init(&barrier, blockDim.x);
    __syncthreads();
    rotate(cells, self() ^ 1, 4, total, [&] { barrier.arrive_and_wait(); });
  } else if constexpr (KIND == DEVICE_BARRIER) {
    rotate(cells, inNextBlock, 4, total, [&] {
      __syncthreads();
      if (threadIdx.x == 0) state->barrier.arrive_and_wait();
      __syncthreads();
    });
  } else if constexpr (KIND == GRID_SYNC) {
    rotate(cells, inNextBlock, 4, total, [] { cooperative_groups::this_grid().sync(); });
  } else if constexpr (KIND == LATCH) {
    rotate(cells, inNextBlock, 1, total, [&] { state->latch.arrive_and_wait(); });
  } else if constexpr (KIND == SPIN_LOCK) {
    addRow(cells, total, [&] { while (next.exchange(1, cuda::memory_order_acquire) != 0) {} },
           [&] { next.store(0, cuda::memory_order_release); });
  } else if constexpr (KIND == TICKET_LOCK) {
    addRow(cells, total,
           [&] {
             const int ticket = next.fetch_add(1, cuda::memory_order_relaxed);
             while (serving.load(cuda::memory_order_acquire) != ticket) {}
           },
           [&] { serving.fetch_add(1, cuda::memory_order_release); });
  } else if constexpr (KIND == LAST_BLOCK) {
    cells[self()] = 1;
    __syncthreads();
    if (threadIdx.x == 0) drawn = next.fetch_add(1, cuda::memory_order_acq_rel);
    __syncthreads();
    if (drawn != gridDim.x - 1) return;
    int column = 0;
    for (int block = 0; block < gridDim.x; block++) column += cells[block * blockDim.x + threadIdx.x];
    cells[threadIdx.x] = column;
    if (threadIdx.x == 0) *total = column;
  } else if constexpr (KIND == WORK_COUNTER) {
    for (;;) {
      __syncthreads();
      if (threadIdx.x == 0) drawn = next.fetch_add(1, cuda::memory_order_relaxed);
      __syncthreads();
      if (drawn >= 4 * gridDim.x) return;
      cells[drawn * blockDim.x + threadIdx.x] += 1;
      if (threadIdx.x == 0 && drawn % 4 == 0) atomicAdd(total, 1);
    }
  } else {
    const int mine = self() / blockDim.x + 1;
    Counter highest(*total);
    for (int seen = highest.load(cuda::memory_order_relaxed);
         seen < mine && !highest.compare_exchange_weak(seen, mine, cuda::memory_order_relaxed);) {}
  }
}
