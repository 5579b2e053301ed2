// Loops that are waits, in the shapes that people write.
#include <cstdio>
#include "cases.h"

// check 2x1 0 pass
// check 2x1 1 race
// check 2x1 2 hang
KERNEL(volatileThenFence) {
  SENDS;
  while (peek(flags) == 0) {}
  __threadfence();
  RECEIVED;
}

// check 2x1 0 race
KERNEL(fenceOnlyAfterFailure) {
  SENDS;
  while (peek(flags) == 0) __threadfence();
  RECEIVED;
}

// check 2x1 0 pass
KERNEL(fenceInBody) {
  SENDS;
  unsigned seen;
  do { seen = peek(flags); __threadfence(); } while (seen == 0);
  RECEIVED;
}

// check 2x1 0 pass
// check 2x1 2 hang
KERNEL(stagedBackOff) {
  SENDS;
  for (unsigned ns = 8, n = 0; acquire(flags) == 0; n++) {
    if (n > 16) __nanosleep(ns);
    if (n > 100 && ns < 4096) ns *= 2;
  }
  RECEIVED;
}

// check 2x1 0 pass
KERNEL(busyBackOff) {
  SENDS;
  while (acquire(flags) == 0) {
    long long start = clock64();
    while (clock64() - start < 500) {}
  }
  RECEIVED;
}

// check 2x1 0 pass
// check 2x1 2 hang
KERNEL(pollByAtomic) {
  SENDS;
  while (atomicAdd(flags, 0) == 0) {}
  while (atomicOr(flags, 0) == 0) {}
  while (atomicCAS(flags, 1, 1) != 1) {}
  __threadfence();
  RECEIVED;
}

// check 2x1 2 hang
KERNEL(plainVariable) {
  SENDS;
  while (flags[0] == 0) {}
  RECEIVED;
}

// check 2x1 2 hang
KERNEL(plainVariableWithClock) {
  SENDS;
  unsigned seen = flags[0];
  long long start = clock64();
  while (seen == 0) if (clock64() - start > 2000000000) __trap();
}

// check 2x1 0 pass | long-watchdog
// check 2x1 1 race
// check 2x1 2 hang
KERNEL(clockTraps) {
  SENDS;
  long long start = clock64();
  while (acquire(flags) == 0) {
    if (clock64() - start > 2000000000) { printf("stuck in block %d\n", blockIdx.x); __trap(); }
  }
  RECEIVED;
}

// check 2x1 0 pass | long-watchdog
// check 2x1 2 hang
KERNEL(countedThenAsserted) {
  SENDS;
  int tries = 0;
  for (; tries < 100000; tries++) if (acquire(flags)) break;
  assert(tries < 100000);
  RECEIVED;
}

// check 2x1 0 pass | long-watchdog
// check 2x1 2 hang
KERNEL(countsDown) {
  SENDS;
  int left = 1000 + v;
  while (acquire(flags) == 0 && --left > 0) __nanosleep(20);
  if (left <= 0) __trap();
  RECEIVED;
}

// check 2x1 0 assertion
KERNEL(fewTriesUnrolled) {
  SENDS;
  bool ok = false;
  for (int i = 0; i < 4 && !ok; i++) ok = acquire(flags) != 0;
  assert(ok);
  RECEIVED;
}

// check 2x1 0 pass | long-watchdog
KERNEL(oneBudgetForTwoWaits) {
  if (sends(data, flags, v)) { release(flags + 1, 1); return; }
  int spins = 0;
  while (peek(flags + 1) == 0) assert(++spins < 1000000);
  while (acquire(flags) == 0) assert(++spins < 1000000);
  RECEIVED;
}

// check 2x1 0 race
KERNEL(givesUpAndReads) {
  SENDS;
  for (int i = 0; i < 1000000 && acquire(flags) == 0; i++) {}
  RECEIVED;
}

// check 2x1 0 race
KERNEL(clockGivesUpAndReads) {
  SENDS;
  long long start = clock64();
  while (acquire(flags) == 0 && clock64() - start < 1000000) {}
  RECEIVED;
}

// check 2x1 0 pass
// check 2x1 1 race
KERNEL(givesUpAndReports) {
  SENDS;
  int tries = 0;
  while (acquire(flags) == 0) if (++tries == 1000000) { data[1] = 1; return; }
  RECEIVED;
}

// check 2x1 0 pass
// check 2x1 2 hang
KERNEL(complainsAndGoesOn) {
  SENDS;
  for (int n = 1; acquire(flags) == 0; n++) if (n % 1000000 == 0) printf("still waiting: %d\n", n);
  RECEIVED;
}

// check 2x1 0 pass
// check 2x1 1 race
// check 2x1 2 hang
KERNEL(logsAndGoesOn) {
  SENDS;
  long long start = clock64();
  while (acquire(flags) == 0) if (clock64() - start > 1e10) *(volatile unsigned*)(data + 1) = 1;
  RECEIVED;
}

// check 2x1 0 pass
// check 2x1 2 hang
KERNEL(checksAbortNowAndThen) {
  SENDS;
  int spins = 0;
  while (acquire(flags) == 0) {
    if (++spins == 10000) { spins = 0; if (peek(flags + 1)) return; }
  }
  RECEIVED;
}

// check 2x1 0 pass | long-watchdog
KERNEL(checksClockNowAndThen) {
  SENDS;
  long long deadline = clock64() + 1000000000;
  for (unsigned n = 1; acquire(flags) == 0; n++) if ((n & 1023) == 0 && clock64() > deadline) __trap();
  RECEIVED;
}

// check 3x1 0 pass
// check 3x1 1 race
KERNEL(twoFlags) {
  if (blockIdx.x < 2) { data[blockIdx.x] = 7; release(flags + blockIdx.x, 1); return; }
  if (v == 0) while (acquire(flags) == 0 || acquire(flags + 1) == 0) {}
  else while (acquire(flags) == 0 && acquire(flags + 1) == 0) {}
  assert(data[0] + data[1] == 14);
}

// check 3x1 0 pass | long-watchdog
KERNEL(scansAllFlags) {
  if (blockIdx.x < gridDim.x - 1) { data[blockIdx.x] = 7; release(flags + blockIdx.x, 1); return; }
  bool done = false;
  for (int tries = 0; !done; tries++) {
    assert(tries < 1000000);
    done = true;
    for (int i = 0; i < gridDim.x - 1; i++) done &= acquire(flags + i) != 0;
  }
  assert(data[0] + data[1] == 14);
}

// check 3x1 0 pass
KERNEL(pendingMask) {
  if (blockIdx.x < 2) { data[blockIdx.x] = 7; release(flags + blockIdx.x, 1); return; }
  unsigned pending = 3, sum = 0;
  while (pending) {
    for (int i = 0; i < 2; i++) if ((pending >> i & 1) && acquire(flags + i)) { pending &= ~(1 << i); sum += data[i]; }
  }
  assert(sum == 14);
}

// check 3x1 0 pass
// check 3x1 1 race
KERNEL(takesFirstReady) {
  if (blockIdx.x < 2) { data[blockIdx.x] = 7; release(flags + blockIdx.x, 1); return; }
  int i = 0;
  while (acquire(flags + i) == 0) i = (i + 1) % (gridDim.x - 1);
  assert(data[v ? 0 : i] == 7);
}

// check 2x2 0 pass | long-watchdog
KERNEL(warpVotes) {
  if (blockIdx.x == 0) { data[threadIdx.x] = 7; release(flags + threadIdx.x, 1); return; }
  long long start = clock64();
  while (!__all_sync(~0u, acquire(flags + threadIdx.x) != 0)) if (clock64() - start > 1e9) __trap();
  __syncwarp();
  assert(data[threadIdx.x ^ 1] == 7);
}

// check 2x2 0 pass
KERNEL(blockVotes) {
  if (blockIdx.x == 0) { data[threadIdx.x] = 7; if (threadIdx.x >= v) release(flags + threadIdx.x, 1); return; }
  while (!__syncthreads_and(acquire(flags + threadIdx.x) != 0)) {}
  assert(data[threadIdx.x ^ 1] == 7);
}

// check 3x1 0 pass
// check 2x1 1 race
KERNEL(casLock) {
  while (atomicCAS(flags, 0, 1) != 0) {}
  if (!v) __threadfence();
  data[0]++;
  __threadfence();
  atomicExch(flags, 0);
}

// check 1x3 0 pass
KERNEL(lockInsideLoop) {
  for (bool done = false; !done;) {
    if (atomicExch(flags, 1) == 0) { __threadfence(); data[0]++; __threadfence(); atomicExch(flags, 0); done = true; }
  }
}

// check 2x1 0 pass | long-watchdog
KERNEL(testAndTestAndSet) {
  int tries = 0;
  do { while (peek(flags)) { __nanosleep(50); assert(++tries < 1000000); } } while (atomicCAS(flags, 0, 1));
  __threadfence();
  data[0]++;
  release(flags, 0);
}

// check 3x1 0 pass
KERNEL(casAdds) {
  unsigned old = peek(data), assumed;
  do { assumed = old; old = atomicCAS(data, assumed, assumed + 2); } while (old != assumed);
  __threadfence();
  if (atomicAdd(flags, 1) == gridDim.x - 1) { __threadfence(); assert(peek(data) == 2 * gridDim.x); }
}

// check 3x1 0 pass
KERNEL(ticketLock) {
  unsigned ticket = atomicAdd(flags, 1);
  for (unsigned now; (now = acquire(flags + 1)) != ticket;) __nanosleep(32 * (ticket - now));
  assert(data[0]++ == ticket);
  release(flags + 1, ticket + 1);
}

// check 2x1 0 pass
// check 2x1 1 assertion
KERNEL(sequenceLock) {
  volatile unsigned* pair = data;
  if (blockIdx.x == 0) { *(volatile unsigned*)flags = 1; __threadfence(); pair[0] = 5; pair[1] = 5; release(flags, 2); return; }
  unsigned before, a, b;
  do { before = acquire(flags); a = pair[0]; b = pair[1]; if (!v) __threadfence(); } while ((before & 1) || peek(flags) != before);
  assert(a == b);
}

// check 2x1 0 pass
// check 2x1 1 race
KERNEL(ringWithCachedHead) {
  unsigned cached = 0;
  for (unsigned step = 0; step < 5 + v; step++) {
    if (blockIdx.x == 0) {
      while (cached + 2 + v <= step) cached = acquire(flags + 1);
      data[step % 2] = step;
      release(flags, step + 1);
    } else {
      while (cached <= step) cached = acquire(flags);
      assert(data[step % 2] == step);
      release(flags + 1, step + 1);
    }
  }
}

// check 2x1 0 pass | long-watchdog
KERNEL(recordsItsTries) {
  SENDS;
  unsigned tries = 0;
  while (acquire(flags) == 0) assert(++tries < 1000000);
  data[1] = tries;
  RECEIVED;
}

// check 2x1 0 pass | long-watchdog
KERNEL(timesItsWait) {
  SENDS;
  long long start = clock64();
  while (acquire(flags) == 0) if (clock64() - start > 1000000000) __trap();
  data[1] = clock64() - start;
  RECEIVED;
}

// check 2x1 0 pass | long-watchdog
KERNEL(packetWithTwoFlags) {
  unsigned long long first, second;
  auto missing = [&] {
    asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];" : "=l"(first), "=l"(second) : "l"(data));
    return (unsigned)first != 1 || (unsigned)second != 1;
  };
  if (blockIdx.x == 0) { asm volatile("st.volatile.v2.u64 [%0], {%1, %1};" ::"l"(data), "l"(7ull << 32 | 1)); return; }
  for (long long spins = 0; missing();) assert(spins++ != 100000000);
  assert(first >> 32 == 7 && second >> 32 == 7);
}

// check 2x1 0 pass
KERNEL(stepsWithAnAbortFlag) {
  for (unsigned step = 0; step < 5 + v; step++) {
    if (blockIdx.x == 0) { data[step] = 7; release(flags, step + 1); continue; }
    while (acquire(flags) <= step) if (peek(flags + 1)) return;
    assert(data[step] == 7);
  }
}

// check 2x1 0 pass | long-watchdog
// check 2x1 2 hang
KERNEL(limitInMemory) {
  SENDS;
  for (unsigned tries = 0; acquire(flags) == 0;) if (++tries > data[5] + 1000) __trap();
  RECEIVED;
}

// check 2x1 0 pass | long-watchdog
KERNEL(takesByCas) {
  if (blockIdx.x == 0) { data[0] = 7; __threadfence(); atomicAdd(flags, 1); return; }
  for (int tries = 0;; assert(tries++ < 1000000)) {
    unsigned count = peek(flags);
    if (count > 0 && atomicCAS(flags, count, count - 1) == count) break;
  }
  __threadfence();
  RECEIVED;
}

// check 2x2 0 pass | long-watchdog
// check 2x2 2 hang
KERNEL(oneThreadKeepsTime) {
  if (blockIdx.x == 0) { if (threadIdx.x == 0) sends(data, flags, v); return; }
  long long start = clock64();
  while (acquire(flags) == 0) if (clock64() - start > 1000000000 && threadIdx.x == 0) __trap();
  for (int n = 0; acquire(flags) != 1; n++) if (threadIdx.x == 0) assert(n < 1000000);
  RECEIVED;
}

// check 2x1 0 pass | long-watchdog
KERNEL(assertsWhatItWaitedFor) {
  SENDS;
  unsigned seen, tries = 0;
  while ((seen = acquire(flags)) < blockIdx.x && ++tries < 1000000) {}
  assert(seen == blockIdx.x);
  RECEIVED;
}
