package dev.fenceline.cli.internal.repair;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.source.Patch;
import dev.fenceline.internal.program.Site;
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

/** The first candidate for each common cause, which is the one shown when none can be tried. */
class CandidatesTest {
  @TempDir Path folder;

  private WrittenKernel kernel(String body) throws IOException {
    return new WrittenKernel(
        folder,
        "__global__ void k(int* a, int* flag) {\n  int t = threadIdx.x;\n"
            + body.indent(2)
            + "}\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          a[t / 2]++;                 # atomicAdd(&a[t / 2], 1);
          --*a;                       # atomicSub(a, 1);
          *a = *a + t * t;            # atomicAdd(a, t * t);
          a[0] = t | a[0];            # atomicOr(&a[0], t);
          *a = min(t, *a);            # atomicMin(a, t);
          if (*a < t) *a = t;         # atomicMax(a, t);
          flag[(*a)++] = t;           # flag[atomicAdd(a, 1)] = t;
          int old = *a; *a = old + 2; # atomicAdd(a, 2);
          """)
  void anUpdateBecomesTheAtomicThatComputesTheSame(String update, String atomic)
      throws IOException {
    WrittenKernel kernel = kernel(update);
    assertThat(
            kernel.mended(kernel.race(update, update, Scope.GPU)).lines().toList().get(2).strip())
        .isEqualTo(atomic);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      value = {
        "*a *= 2;",
        "*a = t - *a;",
        "*a = *a - t + 1;",
        "*a = *a * 2 + 1;",
        "*a = t;",
        "a[t] += a[t + 1];",
        "*a += *a;"
      })
  void noAtomicStandsForAnUpdateThatItWouldChange(String update) throws IOException {
    WrittenKernel kernel = kernel(update);
    assertThat(Candidates.of(kernel.race(update, update, Scope.GPU), kernel.sources))
        .noneMatch(fix -> fix.steps().get(0).words().contains("atomic"));
  }

  @Test
  void aLoopWithNoBracesGetsThemWithItsBarrier() throws IOException {
    WrittenKernel kernel =
        kernel("for (int n = 4; n > 0; n /= 2)\n  if (t < n) a[t] += a[t + n]; // fold");
    assertThat(kernel.mended(kernel.race("a[t] +=", "a[t] +=", Scope.CTA)))
        .contains(
            "n /= 2) {\n    if (t < n) a[t] += a[t + n]; // fold\n    __syncthreads();\n  }\n}");
  }

  @Test
  void aBarrierGoesAboveThePragmaOfALoop() throws IOException {
    WrittenKernel kernel =
        kernel("a[t] = 1;\n#pragma unroll\nfor (int i = 0; i < 2; i++) flag[t] += a[i];");
    assertThat(kernel.mended(kernel.race("a[t] = 1", "+= a[i]", Scope.CTA)))
        .contains("  __syncthreads();\n  #pragma unroll\n");
  }

  @Test
  void lanesThatTheSourceTakesToRunInStepGetAWarpBarrier() throws IOException {
    WrittenKernel kernel = kernel("if (t < 32) {\n  a[t] = 1;\n  flag[t] = a[t ^ 1];\n}");
    assertThat(kernel.mended(kernel.race("a[t] = 1", "t ^ 1", Scope.CTA)))
        .contains("a[t] = 1;\n    __syncwarp();\n");
  }

  @Test
  void aBlockBarrierCutsABranchThatOnlySomeThreadsTake() throws IOException {
    WrittenKernel kernel =
        kernel(
            "if (t < *flag) {\n  int own = t + 1;\n  a[t] = own;\n  flag[t + 1] = a[0] + own;\n}");
    assertThat(kernel.mended(kernel.race("a[t] = own", "a[0]", Scope.CTA)))
        .endsWith(
            """
              int own{};
              const bool taken = t < *flag;
              if (taken) {
                own = t + 1;
                a[t] = own;
              }
              __syncthreads();
              if (taken) {
                flag[t + 1] = a[0] + own;
              }
            }
            """);
  }

  @Test
  void theBarriersOfTwoArmsBecomeOne() throws IOException {
    WrittenKernel kernel =
        kernel(
            "if (t == 0) {\n  *a = 1;\n  __syncthreads();\n} else {\n  __syncthreads();\n  flag[t] = *a;\n}");
    assertThat(
            kernel.mended(kernel.finding(FindingKind.MISUSE, List.of(kernel.at("__syncthreads")))))
        .endsWith(
            "if (t == 0) {\n    *a = 1;\n  }\n  __syncthreads();\n  if (!(t == 0)) {\n    flag[t] = *a;\n  }\n}\n");
  }

  @Test
  void everyBarrierOfABranchComesOut() throws IOException {
    WrittenKernel kernel =
        kernel(
            "if (t < 9) {\n  a[t] = 1;\n  __syncthreads();\n  int v = a[0];\n  __syncthreads();\n  a[t] = v;\n}");
    assertThat(
            kernel.mended(kernel.finding(FindingKind.MISUSE, List.of(kernel.at("__syncthreads")))))
        .endsWith(
            """
              if (t < 9) {
                a[t] = 1;
              }
              __syncthreads();
              int v{};
              if (t < 9) {
                v = a[0];
              }
              __syncthreads();
              if (t < 9) {
                a[t] = v;
              }
            }
            """);
  }

  @Test
  void aValueThatWaitsForABarrierKeepsTheTypeOfItsElement() throws IOException {
    WrittenKernel kernel =
        new WrittenKernel(
            folder,
            """
            struct Point { float x; };
            __global__ void k(Point* p) {
              int x = threadIdx.x;
              p[x].x += p[x + 1].x;
            }
            """);
    assertThat(kernel.mended(kernel.race("+=", "+=", Scope.CTA)))
        .contains("float next = p[x].x + p[x + 1].x;\n  __syncthreads();\n  p[x].x = next;");
  }

  @Test
  void aTestAndAStoreBecomeOneCompareAndSwap() throws IOException {
    WrittenKernel kernel = kernel("while (*flag);\n*flag = 1;\n*a *= 2;");
    assertThat(kernel.mended(kernel.race("*a *=", "*a *=", Scope.GPU)))
        .contains("while (atomicCAS(flag, 0, 1) != 0);\n  *a *= 2;");
  }

  @Test
  void aLoadThatWasHoistedAboveItsWaitLosesItsRestrict() throws IOException {
    String text =
        "__global__ void k(const int* %sin, int* out) {\n  cudaGridDependencySynchronize();\n  *out = *in;\n}\n";
    WrittenKernel kernel = new WrittenKernel(folder, text.formatted("__restrict__ "));
    Site site = kernel.at("*out = *in");
    Defect race =
        new Defect.Unordered(
            new Defect.Access(site, Defect.Access.Kind.PLAIN, true, "k", null),
            new Defect.Access(site, Defect.Access.Kind.NON_COHERENT, false, "k", null),
            Scope.GPU,
            false,
            Defect.Launches.DEPENDENT);
    assertThat(kernel.mended(kernel.finding(FindingKind.RACE, List.of(site), race)))
        .isEqualTo(text.formatted(""));
  }

  @Test
  void aGridBarrierBringsItsHeaderAndItsLaunch() throws IOException {
    WrittenKernel kernel =
        new WrittenKernel(
            folder,
            """
            // Two phases.
            __global__ void k(int* a) {
              a[blockIdx.x] = 1;
              __syncthreads();
              a[2 + blockIdx.x] = a[0];
            }
            void run(int* a) { k<<<2, 1>>>(a); }
            """);
    assertThat(kernel.mended(kernel.race("= 1", "= a[0]", Scope.GPU)))
        .startsWith("// Two phases.\n#include <cooperative_groups.h>\n")
        .contains(
            "  cooperative_groups::this_grid().sync();\n",
            "cudaLaunchKernelEx(&cooperativeConfig, k, a);")
        .doesNotContain("__syncthreads", "<<<");
  }

  @Test
  void anAtomicThatTakesNoOrderGetsFencesUnderItsCondition() throws IOException {
    WrittenKernel kernel =
        kernel(
            "*a = 1;\nif (t == 0) atomicExch(flag, 1);\nwhile (atomicOr(flag, 0) == 0);\nt = *a;");
    Diagnosis race =
        kernel.race(
            "*a = 1",
            "t = *a",
            Scope.GPU,
            WrittenKernel.weak(
                kernel.at("atomicExch"), InstructionOrdering.Kind.ATOM, Order.RELEASE),
            WrittenKernel.weak(
                kernel.at("atomicOr"), InstructionOrdering.Kind.ATOM, Order.ACQUIRE));
    assertThat(kernel.mended(race))
        .contains(
            "if (t == 0) {\n    __threadfence();\n    atomicExch(flag, 1);\n  }\n",
            "== 0);\n  __threadfence();\n  t = *a;");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          template <bool kFence = false> __device__ void put(int* p) { if (kFence) __threadfence(); # put(flag); # put<true>(flag);
          __device__ void put(int* p, bool lazy) { if (!lazy) __threadfence();  # put(flag, true); # put(flag, false);
          __device__ void put(int* p, cuda::memory_order order) {  # put(flag, cuda::memory_order_relaxed); # put(flag, cuda::memory_order_release);
          """)
  void anOrderIsRaisedAtTheCallThatChoseIt(String helper, String call, String raised)
      throws IOException {
    String text =
        helper + "\n  store(p);\n}\n__global__ void k(int* a, int* flag) {\n  *a = 1;\n  %s\n}\n";
    WrittenKernel kernel = new WrittenKernel(folder, text.formatted(call));
    Defect weak =
        WrittenKernel.weak(
            kernel.at("store(p)", call), InstructionOrdering.Kind.STORE, Order.RELEASE);
    assertThat(kernel.mended(kernel.race("*a = 1", "*a = 1", Scope.GPU, weak)))
        .isEqualTo(text.formatted(raised));
  }

  @Test
  void inlinePtxGetsPtx() throws IOException {
    WrittenKernel kernel =
        kernel(
            "*a = 1;\nasm volatile(\"st.global.relaxed.gpu.b32 [%0], 1; // relaxed\"\n  :: \"l\"(flag));");
    Defect weak =
        WrittenKernel.weak(kernel.at("(flag)"), InstructionOrdering.Kind.STORE, Order.RELEASE);
    assertThat(kernel.mended(kernel.race("*a = 1", "*a = 1", Scope.GPU, weak)))
        .contains("\"st.release.gpu.global.b32 [%0], 1; // relaxed\"");
  }

  @Test
  void aPlainSpinBecomesAtomicOnBothSides() throws IOException {
    WrittenKernel kernel = kernel("if (t) *flag = 1;\nelse while (!*flag) {}");
    String reference = "cuda::atomic_ref<int, cuda::thread_scope_device>(*flag)";
    assertThat(kernel.mended(kernel.finding(FindingKind.HANG, List.of(kernel.at("__global__")))))
        .startsWith("#include <cuda/atomic>\n")
        .contains(
            reference + ".store(1, cuda::memory_order_release);",
            "while (!" + reference + ".load(cuda::memory_order_acquire))");
  }

  @Test
  void aResetThatLeavesAKernelIsStillMade() throws IOException {
    WrittenKernel kernel = kernel("if (t + blockIdx.x == 0) *a = 0;\natomicAdd(a, 1);");
    Patch patch =
        Candidates.of(kernel.race("*a = 0", "atomicAdd", Scope.GPU), kernel.sources).get(0).patch();
    assertThat(patch.files().stream().map(patch::text))
        .anySatisfy(
            text ->
                assertThat(text)
                    .endsWith(
                        "x;\n  atomicAdd(a, 1);\n}\n\n__global__ void kReset(int* a, int* flag) {\n  int t = threadIdx.x;\n  if (t + blockIdx.x == 0) *a = 0;\n}\n"))
        .anySatisfy(
            text ->
                assertThat(text)
                    .containsSubsequence(
                        "- {kernel: kReset, blocks: 2", "- {kernel: k, blocks: 2"));
  }
}
