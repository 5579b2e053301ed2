source: message-passing-relaxed.litmus
expect: allowed
