package dev.fenceline.ptx.internal.flow;

/**
 * The body of a function, at one of its calls.
 *
 * @param entry a node of no consequence that runs once at the start of each call
 * @param firstRegister the function's registers and local memory lie from here to {@code end}, with
 *     those of the functions that it calls
 */
public record InlinedCall(Node entry, int firstRegister, int end) {}
