package dev.fenceline.kernel;

/** The path that an access takes to memory. Only a proxy fence orders accesses across paths. */
public enum Proxy {
  /** Ordinary loads, stores and atomics. */
  GENERIC,
  /** Texture fetches. */
  TEXTURE,
  /** Surface loads, stores and atomics. */
  SURFACE,
  /** Loads through the constant cache. */
  CONSTANT,
  /** Bulk copies, and the shared-memory side of fabric operations. */
  ASYNC,
  /** The remote side of fabric operations. */
  FABRIC,
  /** The reads of tensor maps by tensor copies. */
  TENSORMAP
}
