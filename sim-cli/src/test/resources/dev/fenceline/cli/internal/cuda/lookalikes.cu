// Loops that look like waits with a time-out, and are not. None may pass unnoticed.
#include "cases.h"

// check 1x1 0 assertion
KERNEL(longChain) {
  for (int i = 0; i < 6; i++) *(volatile unsigned*)(data + i) = i + 1;
  int hops = 0;
  for (unsigned at = 0; (at = peek(data + at)) != 0;) assert(++hops < 3 + v);
}

// check 1x1 0 assertion
KERNEL(longProbe) {
  data[6] = 1;
  int probes = 0;
  for (unsigned slot = v; peek(data + slot) == 0; slot = (slot * 5 + 1) % 16) assert(++probes < 2 + v);
}

// check 1x1 0 assertion
KERNEL(slowHalving) {
  int steps = 0;
  for (unsigned x = 64 + v; x > peek(data); x >>= 1) assert(++steps < 3 + v);
}

// check 1x1 0 assertion
KERNEL(slowSum) {
  data[0] = 1;
  int steps = 0;
  for (unsigned sum = 0; (sum += peek(data)) < 9;) assert(++steps < 3 + v);
}

// check 1x1 0 assertion
KERNEL(casThatSucceeds) {
  int steps = 0;
  for (unsigned old; (old = peek(data)) < 9; assert(++steps < 3 + v)) atomicCAS(data, old, old + 1);
}

// check 1x1 5 assertion
KERNEL(countedUpdates) {
#pragma unroll 1
  for (int i = 0; i < v; i++) { unsigned old = peek(data); if (old > 100) break; atomicExch(data, old + 1); }
  assert(peek(data) < 4);
}

// check 1x1 9 assertion
KERNEL(assertsBeforeItsEnd) {
#pragma unroll 1
  for (int i = 0; i < v && peek(flags) == 0; i++) assert(i < v - 5);
}

// check 2x1 0 race
KERNEL(branchesOnItsTries) {
  SENDS;
  int tries = 0;
  while (peek(flags) == 0) assert(++tries < 1000000);
  if (tries == 0) __threadfence();
  RECEIVED;
}

// check 2x1 0 race
KERNEL(readsInSomePasses) {
  SENDS;
  for (int n = 0; acquire(flags) == 0; n++) {
    if (n > v) { __nanosleep(1); if (n < v + 3) peek(data); }
  }
}

// check 2x1 0 race
KERNEL(readsInLaterPasses) {
  SENDS;
  for (int n = 0; acquire(flags) == 0; n++) {
    if (n > v + 50) { __nanosleep(1); if (n < v + 60) peek(data); }
  }
}

// check 2x1 0 pass
KERNEL(pollsInTurn) {
  SENDS;
#pragma unroll 1
  for (int n = v;; n++) {
    if (n & 1) { if (acquire(flags)) break; }
    else if (peek(flags + 1)) break;
  }
}

// check 2x1 0 race
KERNEL(racesWhileWaiting) {
  SENDS;
  while (acquire(flags) == 0) peek(data);
}

// check 2x1 0 assertion
KERNEL(assertsWhileWaiting) {
  if (blockIdx.x == 0) { release(flags, 1); release(flags, 2); return; }
  int tries = 0;
  for (unsigned seen; (seen = acquire(flags)) != 2;) assert(seen != 1 && ++tries < 1000000);
}

// check 2x1 0 assertion
KERNEL(triesOnce) {
  SENDS;
  assert(acquire(flags) == 1);
}

// check 2x1 0 race
KERNEL(secondLookIsWeaker) {
  SENDS;
  if (acquire(flags) == 0) while (peek(flags) == 0) {}
  RECEIVED;
}

// check 2x1 0 race
KERNEL(firstLookIsWeaker) {
  SENDS;
  if (peek(flags) == 0) while (acquire(flags) == 0) {}
  RECEIVED;
}

// check 2x1 0 assertion
KERNEL(remembersFirstLook) {
  SENDS;
  unsigned first = acquire(flags);
  if (first == 0) while (acquire(flags) == 0) {}
  assert(first == 1);
}

// check 2x1 0 race
KERNEL(sleepsInsteadOfWaiting) {
  SENDS;
  long long start = clock64();
  while (clock64() - start < 1000000) {}
  RECEIVED;
}

// check 2x1 0 inconclusive | turns on the clock
KERNEL(branchesOnTheClock) {
  SENDS;
  long long start = clock64();
  if (clock64() - start > 100) RECEIVED;
}

// check 1x1 0 hang
KERNEL(emptyLoopNeverCountsOut) {
  unsigned end = 9 + peek(data);
#pragma unroll 1
  for (unsigned char i = v; i != end; i += 2) __nanosleep(1);
}

// check 2x1 0 inconclusive
KERNEL(worksWhileWaiting) {
  SENDS;
  while (acquire(flags) == 0) atomicAdd(data + 1, 1);
  assert(peek(data + 1) < 100);
}

// check 1x2 0 misuse
KERNEL(sharedMemoryIsNotCleared) {
  __shared__ unsigned count;
  atomicAdd(&count, 1);
  __syncthreads();
  assert(count == 2);
}

// check 2x1 0 race
KERNEL(nonCoherentAfterAcquire) {
  SENDS;
  while (acquire(flags) == 0) {}
  assert(__ldg(data) == 7);
}

// check 2x1 0 race
KERNEL(nonCoherentBeforeRelease) {
  if (blockIdx.x == 0) { data[1] = __ldg(data); release(flags, 1); return; }
  while (acquire(flags) == 0) {}
  data[0] = 7;
}

// check 1x1 0 race
// check 1x1 1 pass
KERNEL(nonCoherentOwnWrite) {
  data[v] = 7;
  __threadfence_system();
  flags[0] = __ldg(data);
}

// check 1x1 0 hang
KERNEL(endlessSum) {
  unsigned sum = peek(data);
  if (sum == 0) for (;;) asm volatile("add.u32 %0, %0, 1;" : "+r"(sum));
}

// check 2x1 0 race
KERNEL(givesUpThenAssertsOtherThings) {
  SENDS;
  unsigned seen, tries = 0;
  while ((seen = acquire(flags)) == 0 && ++tries < 1000000) {}
  assert(threadIdx.x < 100 - blockIdx.x);
  assert(seen < 100);
  __syncwarp();
  RECEIVED;
}

// check 2x1 0 assertion
KERNEL(assertsInSomePasses) {
  if (blockIdx.x == 0) { release(flags, 1); release(flags, 2); return; }
  unsigned seen;
  for (int n = 0; (seen = acquire(flags)) != 2; n++) if (n > v) assert(seen != 1);
}

// check 1x2 5 assertion
KERNEL(votesOnItsCount) {
  int power = 1;
  for (int i = 0; __any_sync(3, i < v); i++) power *= 3;
  assert(power < 100);
}

// check 1x1 2 assertion
KERNEL(takesSeveralSamples) {
  unsigned sum = 0, seen;
  for (int i = 0; sum += (seen = peek(flags)) + 1, seen != 0 || i < v; i++) {}
  assert(sum < 3);
}

// check 1x1 2 assertion
KERNEL(endsItsOwnWait) {
  int i = 0;
  while (peek(flags) == 0) if (i++ == v) atomicExch(flags, 1);
  assert(i < 3);
}

// check 2x1 0 assertion
// check 2x1 1 assertion
// check 2x1 2 assertion
KERNEL(takesTokens) {
  if (blockIdx.x == 0) { atomicExch(flags, 1); atomicExch(flags, 1); return; }
  int taken = 0;
  if (v == 0) while (atomicExch(flags, 0)) assert(++taken < 2 + v);
  if (v == 1) while (atomicCAS(flags, 1, 0) == 1) assert(++taken < gridDim.x);
  if (v == 2) while (atomicAnd(flags, ~1u) & 1) assert(++taken < gridDim.x);
}

// check 2x1 0 hang
KERNEL(looksOnlyOnce) {
  SENDS;
  for (long long i = 0; peek(flags + 1) == 0; i++) if (i == v + 5 && acquire(flags)) break;
}

// check 2x1 0 pass
KERNEL(assertsALowerBound) {
  SENDS;
  long long start = clock64();
  while (acquire(flags) == 0) assert(clock64() >= start);
}

// check 1x2 0 inconclusive | turns on the clock
KERNEL(storesWhereTheClockSays) { data[(clock() + threadIdx.x) & 1] = 1; }

// check 1x1 1 misuse
// check 1x1 4 pass
KERNEL(localVector) {
  __align__(16) unsigned own[8];
  for (int i = 0; i < 8; i++) own[i] = data[i];
  uint4 four = *(uint4*)(own + v);
  flags[0] = four.x + four.y + four.z + four.w;
}

// check 1x2 4 pass
KERNEL(laneExitsAfterItsWork) {
  for (int i = threadIdx.x; i < v; i += 2) data[i] = 1;
  __syncthreads();
  if (threadIdx.x == 1) return;
  __syncwarp();
  assert(__ballot_sync(~0u, data[1]) == 1);
}

// check 1x2 0 hang
// check 1x2 1 hang
KERNEL(laneWaitsInsteadOfExiting) {
  __syncthreads();
  if (threadIdx.x == 0) { __syncwarp(); release(flags, 1); }
  else if (v) while (acquire(flags) == 0) {}
  if (!v) __syncthreads();
}

// check 1x2 0 race
// check 1x2 1 race
KERNEL(exitOrdersNothing) {
  if (threadIdx.x == 1) { data[0] = 7; return; }
  if (v) __syncwarp(); else __syncthreads();
  flags[0] = data[0];
}

// check 2x1 0 assertion
KERNEL(twoTries) {
  SENDS;
  assert(peek(flags) || peek(flags));
}

// check 1x1 0 assertion
KERNEL(endsItselfLate) {
  for (int tries = 0; peek(flags + 1) == 0;) {
    assert(++tries < 2 + v);
    if (peek(flags)) atomicExch(flags + 1, 1);
    atomicExch(flags, 1);
  }
}

// check 2x1 0 assertion
KERNEL(assertsOnTries) {
  SENDS;
  int tries = 0;
  while (!peek(flags)) assert(++tries < 1000000);
  assert(tries < 2);
}
