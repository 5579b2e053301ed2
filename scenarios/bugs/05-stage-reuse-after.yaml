format: 1
name: DeepEP stage reuse, after the fix
description: >-
  A proxy fence precedes the arrival. The kernel is still racy under the model: it polls a flag through the
  generic proxy, and then copies what the sender wrote with no proxy fence. Source: deepseek-ai/DeepEP #621;
  fixed by #642.
source: StageReuse.java
gpus: 1
params: {fixed: true, sent: true}
assume: [concurrent-streams]
expect: ["race@StageReuse.java:26,StageReuse.java:48"]
expectOnly: true
