package dev.fenceline.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.KernelDescription;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Shape;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Outside the staging package, whose frames a site leaves out. */
class StagerTest {
  enum Release {
    V2_28_7 {
      @Override
      public String toString() {
        return "2.28.7";
      }
    },
    NEXT_ONE
  }

  private final List<Object> read = new ArrayList<>();
  private final Kernel withParams =
      host -> {
        read.add(host.intParam("count", 4, 1, 255, "how many"));
        read.add(host.longParam("epoch", 0, -5, Long.MAX_VALUE, "where to start"));
        read.add(host.booleanParam("fenced", true, "whether to fence"));
        read.add(host.enumParam("version", Release.NEXT_ONE, "which release"));
        host.launch("idle", t -> {});
      };

  private static Code firstThread(Kernel kernel) {
    return Stager.stage(kernel, Settings.NONE).launches().get(0).blocks().get(0).threads().get(0);
  }

  private void refusesSetting(Settings settings, String key, String words) {
    assertThatThrownBy(() -> Stager.stage(withParams, settings))
        .hasMessageContaining(words)
        .isInstanceOfSatisfying(
            BadSettingException.class,
            bad -> {
              assertThat(bad.key()).isEqualTo(key);
            });
  }

  private void refusesParam(String key, String value, String words) {
    refusesSetting(Settings.NONE.withParam(key, value), key, words);
  }

  private static void refuses(String words, Kernel kernel) {
    assertThatThrownBy(() -> firstThread(kernel))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(words);
  }

  @Test
  void paramsReadInAnySpelling() {
    Stager.stage(
        withParams,
        new Settings(
            Map.of(),
            Map.of("COUNT", "0xFf", "epoch", " -0x5", "fenced", "False", "version", "2.28.7")));
    Stager.stage(
        withParams, Settings.NONE.withParam("count", "010").withParam("version", "v2-28-7"));
    assertThat(read)
        .containsExactly(255, -5L, false, Release.V2_28_7, 10, 0L, true, Release.V2_28_7);
  }

  @Test
  void describesItsParams() {
    KernelDescription description = Stager.describe(withParams);
    assertThat(description.shape()).isEqualTo(Shape.of(2, 1, 2));
    assertThat(description.params())
        .hasSize(4)
        .startsWith(new KernelDescription.Param("count", "4", "1 to 255", "how many"))
        .endsWith(
            new KernelDescription.Param(
                "version", "next-one", "2.28.7 | next-one", "which release"));
  }

  @Test
  void badSettingsNameTheirKey() {
    refusesParam("cuont", "1", "did you mean `count`?");
    refusesParam("zzz", "1", "it takes count, epoch, fenced, version");
    refusesParam("gpus", "1", "part of the shape");
    refusesParam("count", "256", "from 1 to 255");
    refusesParam("count", "many", "a whole number");
    refusesParam("epoch", "0x10000000000000000", "a whole number");
    refusesParam("version", "next-on", "did you mean `next-one`?");
    refusesSetting(Settings.NONE.withShape("thread", 1), "thread", "did you mean `threads`?");
    refusesSetting(Settings.NONE.withShape("threads", 1025), "threads", "1024 threads a block");
    refusesSetting(Settings.NONE.withShape("repeat", 0), "repeat", "at least 1");
    refusesSetting(Settings.NONE.withShape("nodes", 3), "nodes", "spread evenly");
    refusesSetting(Settings.NONE.withShape("gpus", Integer.MAX_VALUE), "gpus", "1,048,576 blocks");
  }

  @Test
  void badDeclarations() {
    refuses("1,048,576 blocks", host -> host.launch("big", t -> {}).blocks(1 << 20));
    refuses("4 GiB", host -> host.buffer("big", Type.U64, Long.MAX_VALUE));
    refuses("launches nothing", host -> host.launch("nowhere", t -> {}).ranks());
    refuses("kernel: needs a ring", host -> host.require(host.gpus() > 2, "needs a ring"));
    refuses("multiple of that", host -> host.launch("odd", t -> {}).blocks(3).clusterSize(2));
    refuses("declared twice", host -> host.alias("x", host.buffer("x", Type.U8, 1)));
    refuses("in a launch's body", host -> host.launch("late", t -> host.buffer("x", Type.U8, 1)));
    refuses(
        "element 1 of buffer `x` on GPU 0",
        host -> {
          host.buffer("x", Type.U8, 2, (rank, index) -> 255 + index);
          host.launch("idle", t -> {});
        });
  }

  @Test
  void blocksAreStagedOnDemand() {
    AtomicInteger staged = new AtomicInteger();
    Program program =
        Stager.stage(
            host -> host.launch("wide", t -> staged.set(t.blockIdx())).blocks(500).threads(1024),
            Settings.NONE);
    assertThat(staged).hasValue(0);
    assertThat(program.launches().get(1).blocks().get(77).threads()).hasSize(1024);
    assertThat(staged).hasValue(77);
  }

  @Test
  void constantsFoldIntoOneInstruction() {
    Code code =
        firstThread(
            host -> {
              Buffer words = host.buffer("words", Type.U32, 8);
              host.launch(
                  "test",
                  t ->
                      t.store(
                          words.on(1).at(t.constant(Type.U8, 2).plus(1)),
                          t.constant(Type.U32, 6).times(7)));
            });
    assertThat(code.instructions())
        .containsExactly(
            new Instruction.Store(
                List.of(new Operand.Constant(42)),
                Type.U32,
                new Operand.Constant(Region.address(1, 12)),
                Mode.WEAK));
  }

  @Test
  void whatFollowsAnAwaitDependsOnLoadsThatItsTestIgnores() {
    List<Instruction> code =
        firstThread(
                host -> {
                  Buffer words = host.buffer("words", Type.U32, 2);
                  host.launch(
                      "test",
                      t -> t.await(() -> t.loadVector(words.at(0), 2), both -> both.get(1).is(1)));
                })
            .instructions();
    List<Integer> loaded = ((Instruction.Load) code.get(0)).targets();
    assertThat(code)
        .endsWith(
            new Instruction.Branch(new Operand.Register(loaded.get(0)), code.size() - 1),
            new Instruction.Branch(new Operand.Register(loaded.get(1)), code.size()));
  }

  @Test
  void aSiteIsTheKernelsOwnCallChain() {
    int line = new Throwable().getStackTrace()[0].getLineNumber();
    Code code = firstThread(host -> host.launch("test", t -> meetTwice(t)));
    Site site = code.sites().at(1);
    assertThat(site.file()).isEqualTo("StagerTest.java");
    assertThat(site.frames())
        .extracting(Site.Frame::function)
        .containsExactly("meetTwice", "aSiteIsTheKernelsOwnCallChain");
    assertThat(site.frames().get(1).line()).isEqualTo(line + 1);
    assertThat(site.line()).isEqualTo(code.sites().at(0).line() + 1);
  }

  private static void meetTwice(GpuThread t) {
    t.syncThreads();
    t.syncThreads();
  }

  @Test
  void inALargeGridAThreadOnAPathOfItsOwnIsStillStagedTwice() {
    AtomicInteger calls = new AtomicInteger();
    Kernel kernel =
        host -> {
          Buffer word = host.buffer("word", Type.U32, 1);
          host.launch(
                  "count",
                  t -> {
                    if (t.threadIdx() == 40) {
                      t.store(word.at(0), calls.incrementAndGet());
                    }
                  })
              .blocks(100)
              .threads(64);
        };
    assertThatThrownBy(() -> firstThread(kernel)).hasMessageContaining("different instructions");
  }
}
