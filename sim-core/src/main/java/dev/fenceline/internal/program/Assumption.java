package dev.fenceline.internal.program;

import java.util.Locale;

/**
 * What a verdict may rest on beside the PTX ISA and CUDA's documents. A reading is what NVIDIA's
 * own libraries rely on, and is on by default. The others are off until granted.
 */
public enum Assumption {
  ATOMIC_8(Standing.BY_LINE, "aligned 8-byte parts of a vector access do not tear"),
  ATOMIC_16(Standing.BY_LINE, "aligned 16-byte parts of a vector access do not tear"),
  ATOMIC_128(Standing.BY_LINE, "a warp's store of a 128-byte line does not tear"),
  LAUNCH_FENCES(Standing.BY_LINE, "every thread starts and ends with a system-scope fence"),
  PLAIN_FLAGS(
      Standing.BY_LINE, "a plain access to a polled word counts as relaxed at system scope"),
  SAME_VALUE_RACES(Standing.BY_LINE, "a race is harmless when every value involved is equal"),
  POLLS_ACQUIRE(Standing.BY_LINE, "a strong load that ends a wait acquires at system scope"),
  FLAGS_RELEASE(
      Standing.BY_LINE, "a strong store or atomic that a wait reads releases at system scope"),
  CONCURRENT_STREAMS(Standing.OFF, "launches on different streams of one GPU run at the same time"),
  PLAIN_NC_LOADS(Standing.OFF, "ld.global.nc is a plain load"),
  ATOMIC_VOLATILE(Standing.OFF, "volatile data is atomic, as in the PTX ISA"),
  PLAIN_MULTICAST(
      Standing.OFF,
      "multicast and unicast addresses need no alias fence, and a plain store to a multicast address is a multimem.st"),
  IMPLIED_TCGEN05_FENCES(
      Standing.OFF, "every tcgen05 operation and wait has the two thread_sync fences around it"),
  COOP_PATTERNS(
      Standing.READING,
      "a release or acquire pattern through the fabric may span threads joined by a barrier"),
  FABRIC_RELEASE_STAGES(
      Standing.READING, "a Generic-to-Fabric release fence also publishes staged shared memory"),
  FETCH_NEEDS_NO_FENCE(
      Standing.ALWAYS,
      "a buffer that a fabric operation fetched is readable after the flush, with no fence"),
  MERGED_FABRIC_FENCES(
      Standing.OFF, "a fabric acquire fence and the release fence right after it act as one"),
  FABRIC_RULES(
      Standing.ALWAYS,
      "fabric operations and fences order memory as NVIDIA's examples need; these rules were not run on fabric hardware"),
  MASKED_FABRIC_RED(
      Standing.READING,
      "a masked fabric.try_red, which NCCL emits and PTX 9.3 lacks, reduces the selected elements"),
  TOOLKIT_ATOMICS(
      Standing.READING,
      "in the toolkit's headers, a status word of 8 or 16 bytes does not tear, and a narrow atomic made of a wider one is atomic"),
  TOOLKIT_ACTIVEMASK(
      Standing.READING,
      "in the toolkit's headers, activemask only groups the lanes that share out one job, so one grouping stands for all"),
  FIRST_OR_LAST_ELECTED(
      Standing.READING,
      "a large launch, or one that uses tensor cores, that is right when elect.sync picks its first lane, and its last, is right with any"),
  MASKS_IN_PAIRS(
      Standing.READING,
      "a kernel that is right when any two masks of elect.sync pick their first or last lanes, in each combination, is right with any"),
  SAMPLED_CANCELLATIONS(
      Standing.READING,
      "a launch of over 4 clusters that is right when none, one or two of them cancel all the others is right however they share the work"),
  CUTLASS_ELECTS_FIRST(
      Standing.READING, "in CUTLASS and CuTe, elect.sync picks the first lane of its mask"),
  EQUAL_TENSOR_STORES(
      Standing.READING,
      "the lanes of a warp that all issue the same tensor store do not race with each other"),
  LAUNCHES_RELEASE_MAPS(
      Standing.READING, "the end of a launch releases the tensor maps that it wrote"),
  FIRST_LANE_COPIES_MAP(
      Standing.READING, "a warp's first lane makes the whole copy of tensormap.cp_fenceproxy"),
  CLUSTER_MBARRIERS(
      Standing.READING,
      "mbarrier arrivals and waits with the default scope reach the cluster, and one thread hands back a stage for its warpgroup"),
  RELEASING_COMMITS(
      Standing.READING,
      "the arrival of tcgen05.commit releases what came before it, as mbarrier.arrive does"),
  COMMIT_OFFSETS(
      Standing.READING,
      "tcgen05.commit with no state space also takes an address of the shared space"),
  CP_ASYNC_OPERANDS(
      Standing.READING, "wgmma and tcgen05 need no proxy fence to read what cp.async has written"),
  LONG_WATCHDOG(
      Standing.READING, "a watchdog that takes over a millisecond to trap fires only in a hang"),
  MULTIMEM_POLLS(
      Standing.READING,
      "a strong poll of a unicast address sees a strong multimem write with no alias fence"),
  ALIGNED_DYNAMIC_SHARED(
      Standing.READING,
      "with no static shared memory, dynamic shared memory starts on a multiple of 1,024 bytes"),
  ALIGNED_VARIABLES(
      Standing.READING,
      "a variable whose address the kernel masks or divides is aligned for its widest access"),
  REPEATED_QUERY(
      Standing.READING,
      "a host that repeats a query, with no new work between, waits for its answer"),
  FILLED_PAGEABLE(
      Standing.READING,
      "an asynchronous copy to pageable memory has filled it when the call returns"),
  UNUSED_TIMES(Standing.READING, "the elapsed times of events do not steer the host"),
  UNUSED_READBACK(
      Standing.READING, "the host makes no use of bytes that it reads back and that nothing wrote"),
  USUAL_ROUNDING(
      Standing.READING,
      "an approximate instruction or a matrix product gives the exact result, rounded, and a float sum over replicas rounds as in the orders that were tried");

  /** When it holds. */
  public enum Standing {
    /** Where it is granted, which may be at single lines. */
    BY_LINE,
    /** If it is granted, for the whole program. */
    OFF,
    /** Unless the check is strict and does not grant it. */
    READING,
    /** A reading that a strict check keeps. */
    ALWAYS
  }

  private final Standing standing;
  private final String grants;

  Assumption(Standing standing, String grants) {
    this.standing = standing;
    this.grants = grants;
  }

  public Standing standing() {
    return standing;
  }

  /** Whether it is one of a program's {@link Grounds}, and so holds everywhere or nowhere. */
  public boolean isProgramWide() {
    return standing != Standing.BY_LINE;
  }

  public boolean isReading() {
    return standing == Standing.READING || standing == Standing.ALWAYS;
  }

  /** What it grants, in a phrase. */
  public String grants() {
    return grants;
  }

  /** The name that users type. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
