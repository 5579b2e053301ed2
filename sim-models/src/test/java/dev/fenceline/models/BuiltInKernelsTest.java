package dev.fenceline.models;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.KernelDescription;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.kernel.Kernel;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class BuiltInKernelsTest {
  @Test
  void eachIsFoundByItsNameAndDescribesItself() {
    assertThat(BuiltInKernels.all()).extracting(Kernel::name).isNotEmpty().doesNotHaveDuplicates();
    for (Kernel kernel : BuiltInKernels.all()) {
      assertThat(BuiltInKernels.named(kernel.name().toUpperCase(Locale.ROOT)))
          .containsInstanceOf(kernel.getClass());
      KernelDescription description = Stager.describe(kernel);
      assertThat(description.description()).isNotBlank();
      assertThat(description.params())
          .filteredOn(param -> param.name().equals("variant"))
          .extracting(KernelDescription.Param::byDefault)
          .containsExactly("repaired");
    }
  }

  @Test
  void anUnknownNameIsEmpty() {
    assertThat(BuiltInKernels.named("xla.three-shot")).isEmpty();
  }
}
