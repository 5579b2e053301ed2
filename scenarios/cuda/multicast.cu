// The switch adds one to every GPU's counter, and later sums every GPU's value in one load.
__global__ void sumBySwitch(int rank, unsigned gpus, float* value, float* everyValue,
                            unsigned* count, unsigned* everyCount, float* total) {
  *value = 1 + rank;
  asm volatile("multimem.red.release.sys.global.add.u32 [%0], 1;" ::"l"(everyCount) : "memory");
  unsigned arrived;
  do {
    asm volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(arrived) : "l"(count) : "memory");
  } while (arrived < gpus);
  // `value` and `everyValue` are two addresses of one word.
  asm volatile("fence.proxy.alias;" ::: "memory");
  asm volatile("multimem.ld_reduce.relaxed.sys.global.add.f32 %0, [%1];"
               : "=f"(*total) : "l"(everyValue) : "memory");
}
