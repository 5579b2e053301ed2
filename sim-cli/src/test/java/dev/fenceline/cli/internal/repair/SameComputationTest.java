package dev.fenceline.cli.internal.repair;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A check with no assertion passes whatever is computed, so no candidate may change that. */
class SameComputationTest {
  @TempDir Path folder;
  private WrittenKernel kernel;

  private void write(String body) throws IOException {
    kernel =
        new WrittenKernel(
            folder,
            "__global__ void k(int* a, int* b, float* f, unsigned u) {\n  __shared__ int s;\n  int t = threadIdx.x;\n"
                + body.replace("; ", ";\n").indent(2)
                + "}\n");
  }

  /** The source with each candidate made. */
  private List<String> mended(Diagnosis finding) {
    return Candidates.of(finding, kernel.sources).stream()
        .map(fix -> fix.patch().text(kernel.sources.file(kernel.path).orElseThrow()))
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          int v = *a; if (v == 7) v = 0; *a = v + 1;  # = *a   # *a = v
          int v = *a; v *= 5; *a = v + 1;             # = *a   # *a = v
          int v = *a; if (v > 7) return; *a = v + 1;  # = *a   # *a = v
          int v = *a; __syncthreads(); *a = v + 1;    # = *a   # *a = v
          int v = a[t]; t++; a[t] = v + 1;            # = a[t] # a[t] = v
          t = a[t]; a[t] = t + 1;                     # = a[t] # a[t] = t
          t = a[t]; a[t] += 1;                        # = a[t] # a[t] +=
          """)
  void aReadAndAStoreAreNotJoinedAcrossAChange(String body, String read, String write)
      throws IOException {
    write(body);
    assertThat(mended(kernel.race(write, read, Scope.GPU)))
        .noneMatch(text -> text.contains("atomic"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          int v = *a; if (v < 7) b[v] = t; *a = v + 1;      # int v = atomicAdd(a, 1);
          int v = 0; { ; v = *a; *a = v + 1; } b[t] = v;    # v = atomicAdd(a, 1);
          """)
  void theOldValueStillReachesItsUses(String body, String expected) throws IOException {
    write(body);
    assertThat(kernel.mended(kernel.race("*a = v", "= *a", Scope.GPU))).contains(expected);
  }

  @Test
  void anUnsignedNumberIsConvertedBeforeItIsNegated() throws IOException {
    write("*f -= u;");
    assertThat(kernel.mended(kernel.race("-=", "-=", Scope.GPU)))
        .contains("atomicAdd(f, -float(u));");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          s = 1;                                                  # true
          int n = u + 1; if (n > 2) { ; s = n; }                  # true
          if (a[t] != 7) return; s = 1;                           # false
          int hit = 0; if (a[t] == 7) hit = 1; s = hit;           # false
          int hit = 0; if (a[t] == 7) hit++; if (hit) { ; s = 1; } # false
          int mine = atomicAdd(a, 1); s = mine;                   # false
          """)
  void aStoreIsLeftToOneThreadOnlyIfAllMakeTheSame(String body, boolean left) throws IOException {
    write(body);
    Defect.Access store =
        new Defect.Access(kernel.at("  s = "), Defect.Access.Kind.PLAIN, true, "k", null);
    Defect race = new Defect.Unordered(store, store, Scope.CTA, false, Defect.Launches.SAME);
    assertThat(
            mended(kernel.finding(FindingKind.RACE, List.of(store.site()), race)).stream()
                .anyMatch(text -> text.contains("if (threadIdx.x == 0) s")))
        .isEqualTo(left);
  }

  @Test
  void aPlaceThatIsReadAndThenClearedIsNotClearedFirst() throws IOException {
    write("int own = b[t]; b[t] = 0; if (t == 0) *a = 0; atomicAdd(a, own);");
    assertThat(kernel.mended(kernel.race("*a = 0", "atomicAdd", Scope.GPU)))
        .containsSubsequence("int own = b[t];", "b[t] = 0;", "atomicAdd", "kReset", "*a = 0;");
  }

  @ParameterizedTest
  @ValueSource(strings = {"int v = b[t]; b[t] = 9;", "int v = t; v += u;"})
  void aResetStaysWithTheValueThatDecidesIt(String before) throws IOException {
    write(before + " atomicAdd(a, 1); if (v == 3) *a = 0;");
    assertThat(mended(kernel.race("*a = 0", "atomicAdd", Scope.GPU)))
        .noneMatch(text -> text.contains("kReset"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          atomicAdd(a, 0) != u # atomicAdd(a, 0) < u
          u != atomicAdd(a, 0) # u > atomicAdd(a, 0)
          atomicAdd(a, 0) != 0 # atomicAdd(a, 0) != 0
          """)
  void aWaitStillWaits(String test, String widened) throws IOException {
    write("while (" + test + ");");
    Defect overtaken = new Defect.Overtaken("It was overtaken.", kernel.at("while"));
    List<String> texts =
        mended(kernel.finding(FindingKind.HANG, List.of(kernel.at("while")), overtaken));
    assertThat(texts)
        .hasSize(test.equals(widened) ? 0 : 1)
        .allMatch(text -> text.contains(widened));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          if (n) __threadfence(); store(p, 1);                              # true
          if (n) store_release(p, 1); else store(p, 1);                     # true
          if (n == 0) { __threadfence(); store(p, 1); }                     # false
          if (n) __threadfence(); store(p, n);                              # false
          if (n) { __threadfence(); store(p, 1); } else store(p, 2);        # false
          """)
  void anArgumentIsChangedOnlyIfItDecidesNothingButOrder(String helper, boolean changed)
      throws IOException {
    kernel =
        new WrittenKernel(
            folder,
            "__device__ void put(int* p, int n) {\n  %s\n}\n__global__ void k(int* a, int* b) {\n  *a = 1;\n  put(b, 0);\n}\n"
                .formatted(helper));
    Defect weak =
        WrittenKernel.weak(
            kernel.at("store(p", "put(b"), InstructionOrdering.Kind.STORE, Order.RELEASE);
    assertThat(
            mended(kernel.race("*a = 1", "*a = 1", Scope.GPU, weak)).stream()
                .anyMatch(text -> text.contains("put(b, true)")))
        .isEqualTo(changed);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      value = {"t # b[i] = 1 # true", "t - 1 # b[i + 1] = 1 # false", "t # b[i++] = 1 # false"})
  void aLoopGetsOneCountOnlyIfItKeepsItsIndexes(String start, String work, boolean evened)
      throws IOException {
    write("for (int i = %s;i < u;i += 32) { ; %s; __syncthreads(); }".formatted(start, work));
    assertThat(
            mended(kernel.finding(FindingKind.MISUSE, List.of(kernel.at("__syncthreads")))).stream()
                .anyMatch(text -> text.contains("base")))
        .isEqualTo(evened);
  }
}
