package dev.fenceline.cli.internal.host.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Site;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BufferNamesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "OK(cudaMalloc(&slot, 4));||slot",
        "cudaMalloc((void **)&plan[i].d_Data, n);||d_Data",
        "cudaMallocHost(reinterpret_cast<void**>(&inbox[gpu]), n);||inbox",
        "cudaHostRegister(values.data(), n, 0);||values",
        "thrust::device_vector<int> keys(n);||keys",
        "cudaMalloc(&copy, n);|int* out = onDevice(result, 3);|out",
        "cudaMalloc(&own, n);|bool right = runTest(argc, argv);|own",
        "cudaMalloc(&own, n);|right = runTest(argc, argv);|own",
        "ALLOCATE_ALL;||buffer@t.cu:3"
      })
  void memoryIsNamedAfterItsVariable(String line, String caller, String name) {
    Site site =
        new Site(
            List.of(
                new Site.Frame("t.cu", 3, "helper", line),
                new Site.Frame("t.cu", 9, "main", String.valueOf(caller))),
            0);
    BufferNames names = new BufferNames();
    assertThat(List.of(names.next(site, 0), names.next(site, 1), names.next(site, 0)))
        .containsExactly(name, name, name + "#2");
  }

  @Test
  void theCallsOfOneLineTakeItsNamesInTurn() {
    Site.Frame line =
        new Site.Frame("t.cu", 3, "main", "cudaMalloc(&in, n); cudaMallocHost(&out, n);");
    BufferNames names = new BufferNames();
    assertThat(
            Stream.of(1, 2, 1, 2)
                .map(wrapper -> new Site.Frame("cuda_runtime.h", wrapper, "", ""))
                .map(wrapper -> names.next(new Site(List.of(wrapper, line), 1), 0)))
        .containsExactly("in", "out", "in#2", "out#2");
  }
}
