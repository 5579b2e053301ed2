format: 1
source: Faults.java
gpus: 2
blocks: 1
repeat: 1
params: {fault: assertion}
expect: assertion
