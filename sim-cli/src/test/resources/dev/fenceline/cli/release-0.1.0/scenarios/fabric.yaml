format: 1
name: a fabric put read back, with proxy fences
source: fabric.ptx
gpus: 1
buffers:
  data: {type: u32, count: 4}
launches:
  - kernel: readBack
    args: [data@endpoint + rank, data, true]
expect: pass
