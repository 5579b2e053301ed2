// Ports of synchronisation protocols. It is open so that reports can quote its sources.
open module dev.fenceline.models {
  requires transitive dev.fenceline.core;

  exports dev.fenceline.models;
  exports dev.fenceline.models.mscclpp;
  exports dev.fenceline.models.nccl;
  exports dev.fenceline.models.nccl.ring;
  exports dev.fenceline.models.nvshmem;
  exports dev.fenceline.models.xla;
}
