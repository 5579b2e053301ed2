/** Assertions and jqwik arbitraries for testing kernels. */
module dev.fenceline.testkit {
  requires transitive dev.fenceline.core;
  requires transitive net.jqwik.api;

  exports dev.fenceline.testkit;
}
