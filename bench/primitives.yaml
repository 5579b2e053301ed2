source: primitives.cu
gpus: 1
blocks: 132
threads: 256
params: {KIND: 0}
buffers:
  state: {type: u64, count: 8}
  cells: {type: s32, count: 4 * blocks * threads}
  total: {type: s32, count: 1, final: blocks}
launches:
  - {kernel: prepare, args: [state]}
  - {kernel: run, args: [state, cells, total]}
