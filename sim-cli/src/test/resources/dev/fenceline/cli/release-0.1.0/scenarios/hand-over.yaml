format: 1
name: the manual's kernel
description: Sets every size.
source: HandOver.java
machine: {preset: h100-node, peerLatencyNs: 900}
gpus: 2
nodes: 1
blocks: 1
threads: 1
repeat: 1
sms: 1
blocksPerSm: 1
strict: true
command: check
expect: pass
