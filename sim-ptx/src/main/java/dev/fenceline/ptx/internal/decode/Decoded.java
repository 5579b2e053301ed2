package dev.fenceline.ptx.internal.decode;

import dev.fenceline.ptx.internal.flow.Kernel;
import dev.fenceline.ptx.internal.flow.PrivateMemory;
import dev.fenceline.ptx.internal.module.Declaration;
import java.util.List;
import java.util.Map;

/**
 * A kernel, and the registers through which it takes its inputs.
 *
 * @param specials by name, such as {@code %tid.x}
 * @param variables the address of each, in the order of first use
 * @param dynamicOffset how far past a multiple of 1,024 its dynamic shared memory is to start
 * @param gaps what it does that is not modelled, and could change its verdict
 */
public record Decoded(
    Kernel kernel,
    Map<Input, Integer> inputs,
    Map<String, Integer> specials,
    Map<Declaration, Integer> variables,
    List<PrivateMemory.Slab> parameters,
    int dynamicOffset,
    List<String> gaps) {}
