source: all-reduce.cu
gpus: 8
blocks: 36
threads: 512
repeat: 3
params: {WEAKEN: 0, EACH: 1}
buffers:
  stage: {type: u32, count: 4 * EACH * blocks * threads}
  sums: {type: u32, count: 4 * EACH * blocks * threads}
  pad: {type: u32, count: 2 * blocks * gpus}
launches:
  - kernel: allReduce<gpus>
    args: [stage@all, sums, pad@all, rank, round, EACH * blocks * threads]
