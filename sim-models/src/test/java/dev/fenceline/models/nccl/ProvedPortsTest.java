package dev.fenceline.models.nccl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Checker;
import dev.fenceline.check.Result;
import dev.fenceline.check.Verdict;
import dev.fenceline.models.BuiltInKernels;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The ports that use the fabric or multicast, at a shape that no search would finish. */
class ProvedPortsTest {
  @ParameterizedTest
  @CsvSource({
    "cft.put-signal, chunks, 2",
    "cft.get, chunks, 2",
    "cft.pipeline, stages, 4",
    "cft.barrier, consumer, fabric",
    "cft.barrier, variant, upstream",
    "cft.barrier, multimem, true",
    "cft.allreduce, form, red",
    "cft.allreduce, form, red-multimem",
    "cft.allreduce, form, pull-red",
    "nccl.lsa-barrier, multimem, true"
  })
  void oneRunStandsForAll(String port, String param, String value) {
    Result result =
        Checker.create()
            .gpus(5)
            .blocks(2)
            .threads(8)
            .repeat(3)
            .param(param, value)
            .check(BuiltInKernels.named(port).orElseThrow());

    assertThat(result.verdict()).as(result.text()).isEqualTo(Verdict.PASS);
    assertThat(result.executions()).isOne();
  }
}
