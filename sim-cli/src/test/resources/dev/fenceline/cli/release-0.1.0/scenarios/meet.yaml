source: Meet.java
gpus: 2
threads: 2
repeat: 1
expect: pass
