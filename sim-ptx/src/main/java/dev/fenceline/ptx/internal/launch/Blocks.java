package dev.fenceline.ptx.internal.launch;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.decode.Decoded;
import dev.fenceline.ptx.internal.decode.Input;
import dev.fenceline.ptx.internal.flow.LaunchInputs;
import dev.fenceline.ptx.internal.flow.Prologue;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.AbstractList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.RandomAccess;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** The blocks of one launch. Their code is made when the first is asked for. */
final class Blocks extends AbstractList<Launch.Block> implements RandomAccess {
  private final Call call;
  private final Extent cluster;
  private final Supplier<Code> specialise;
  private List<Code> threads = List.of();

  /**
   * @param common the inputs that all its threads share, but for the special registers
   */
  Blocks(
      Call call,
      Decoded decoded,
      SortedMap<Integer, Long> common,
      List<Region> regions,
      SourceText sources) {
    this.call = call;
    cluster = call.clusterShape();
    SpecialRegisters specials = new SpecialRegisters(call);
    Function<Input, Integer> input = name -> requireNonNull(decoded.inputs().get(name));
    common.put(input.apply(Input.BLOCK_SIZE), call.threads().size());
    common.put(input.apply(Input.CLUSTER_SIZE), cluster.size());

    Map<String, Integer> computed = new TreeMap<>();
    decoded
        .specials()
        .forEach(
            (name, register) -> {
              specials.ofLaunch(name).ifPresent(value -> common.put(register, value));
              if (!common.containsKey(register)) {
                computed.put(name, register);
              }
            });
    Consumer<Prologue> prologue =
        out -> {
          out.set(input.apply(Input.THREAD), specials.thread(out));
          computed.forEach((name, register) -> out.set(register, specials.ofThread(name, out)));
        };
    LaunchInputs inputs =
        new LaunchInputs(
            common, prologue, input.apply(Input.LANES_DIVERGE), (int) call.threads().size());
    specialise = () -> decoded.kernel().specialise(inputs, regions, sources);
  }

  @Override
  public int size() {
    return (int) call.blocks().size();
  }

  @Override
  public synchronized Launch.Block get(int block) {
    Objects.checkIndex(block, size());
    if (threads.isEmpty()) {
      // A block keeps a list of this kind as it is.
      threads = List.copyOf(Collections.nCopies((int) call.threads().size(), specialise.get()));
    }
    return new Launch.Block(
        call.blocks().over(cluster).position(call.blocks().coordinates(block).over(cluster)),
        threads);
  }
}
