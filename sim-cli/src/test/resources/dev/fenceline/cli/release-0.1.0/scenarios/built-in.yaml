kernel: xla.one-shot
gpus: 2
params: {variant: repaired}
assume: [atomic-128]
expect: pass
