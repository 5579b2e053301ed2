format: 1
name: NCCL with two communicators, before the fix
description: >-
  Each GPU has room for one block, and the two GPUs can start different collectives. Each then waits for a
  twin that has no SM. With room for two blocks it passes if the streams are assumed to run at once.
  Source: NVIDIA/nccl #195 and #522.
source: TwoCommunicators.java
sms: 1
expect: hang
expectOnly: true
