package dev.fenceline.cli.internal.host.work;

import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import java.util.List;
import java.util.Optional;

/**
 * The GPUs of one run of the host. Work runs only when the host waits or asks. Any method may throw
 * {@link RunEnded}.
 */
public interface Gpus {
  Machine machine();

  /**
   * New memory. For pinned and managed memory, the host then maps {@code hostAddress}.
   *
   * @return nothing if the GPU is out of memory
   */
  Optional<Allocation> allocate(Allocation.Kind kind, int gpu, long bytes, String name, Site site);

  /** Pins memory that the host already has. Kernels reach it by another address. */
  Allocation register(int gpu, long hostAddress, long bytes, String name, Site site);

  /**
   * A GPU's copy of a {@code __device__} or {@code __constant__} variable, by its name in the PTX.
   */
  Allocation variable(PtxModule module, String name, int gpu);

  /** A {@code __managed__} variable, which must be asked for before any other use of its module. */
  Allocation managedVariable(PtxModule module, String name);

  /** Whether a reading or an assumption is on. A pass lists the readings that were asked about. */
  boolean holds(Assumption assumption);

  /** The allocation, freed or not, that an address of the host or of a GPU lies in. */
  Optional<Allocation> find(long address);

  /** Lets one GPU's kernels reach another's memory, or ends that. */
  void setPeerAccess(int from, int to, boolean enabled);

  /** The bytes of static shared memory in a block of a kernel. */
  long staticSharedBytes(PtxModule module, Routine kernel);

  Ticket submit(Task task);

  /** The host follows these tasks from now on. */
  void await(List<Ticket> tasks, String call, Site site);

  /** The host may block until these end, as in a free, but that orders nothing. */
  void mayBlockOn(List<Ticket> tasks, String call, Site site);

  /** Whether they have ended. Yes counts as {@link #await}. */
  boolean query(List<Ticket> tasks, String call, Site site);

  /** What a {@link Work.Download} read, with its rows joined. It does not order the host. */
  byte[] download(Ticket task, String call, Site site);

  /**
   * The host is about to access a protected page; it may be unprotected on return.
   *
   * @param hostAddress may lie beside an allocation, on the same page
   * @param bytes exactly how many, or 0 for an instruction whose width is unknown
   */
  void touch(long hostAddress, long bytes, boolean writes, Site site);

  /** Ends the run with a finding. */
  RunEnded misuse(String what, Site site);

  /** Ends the run, as inconclusive unless the work queued so far fails. */
  RunEnded refuse(String why, Site site);
}
