package dev.fenceline.cli;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The rules between the modules, and what the public API may show. */
class ArchitectureTest {
  private static final String MODELS = "dev.fenceline.models..";
  private static final String PTX = "dev.fenceline.ptx..";
  private static final String DEVICES = "dev.fenceline.devices..";
  private static final String CLI = "dev.fenceline.cli..";
  private static final String INTERNAL = "dev.fenceline..internal..";
  private static final DescribedPredicate<JavaClass> CORE =
      resideInAPackage("dev.fenceline..").and(not(resideInAnyPackage(MODELS, PTX, DEVICES, CLI)));
  static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.fenceline");

  @Test
  void coreUsesNoOtherModule() {
    noClasses()
        .that(CORE)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(MODELS, PTX, DEVICES, CLI)
        .check(CLASSES);
  }

  @Test
  void modelsUseOnlyThePublicApiOfCore() {
    noClasses()
        .that()
        .resideInAPackage(MODELS)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.fenceline.internal..", PTX, DEVICES, CLI)
        .check(CLASSES);
  }

  @Test
  void ptxUsesOnlyCore() {
    noClasses()
        .that()
        .resideInAPackage(PTX)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(MODELS, DEVICES, CLI)
        .check(CLASSES);
  }

  @Test
  void devicesUseOnlyCoreAndPtx() {
    noClasses()
        .that()
        .resideInAPackage(DEVICES)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(MODELS, CLI)
        .check(CLASSES);
  }

  /** It is the proof that the service interface is enough for a third party. */
  @Test
  void theHostBackendUsesOnlyThePublicApiOfCore() {
    noClasses()
        .that()
        .resideInAPackage("dev.fenceline.devices.internal.host..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.fenceline.internal..", PTX)
        .check(CLASSES);
  }

  @Test
  void onlyTheServiceLoaderReachesABackend() {
    noClasses()
        .that()
        .resideOutsideOfPackage(DEVICES)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(DEVICES)
        .check(CLASSES);
  }

  @Test
  void theCommandLinePublishesOnlyMain() {
    assertThat(CLASSES.that(resideInAPackage(CLI)))
        .filteredOn(ArchitectureTest::isPublished)
        .map(JavaClass::getSimpleName)
        .containsExactly("Main");
  }

  @Test
  void thePublicApiShowsNoInternalType() {
    List<JavaClass> published = CLASSES.stream().filter(ArchitectureTest::isPublished).toList();
    assertThat(published).hasSizeGreaterThan(10);
    for (JavaClass type : published) {
      List<JavaType> shown = new ArrayList<>(type.getInterfaces());
      type.getSuperclass().ifPresent(shown::add);
      shown.addAll(type.getTypeParameters());
      for (JavaMember member : type.getMembers()) {
        if (isVisible(member.getModifiers())) {
          shown.addAll(member.getAllInvolvedRawTypes());
        }
      }
      assertThat(shown.stream().flatMap(one -> one.getAllInvolvedRawTypes().stream()))
          .as(type.getName())
          .noneMatch(resideInAPackage(INTERNAL));
    }
  }

  @Test
  void coreHasNoStaticMutableState() {
    DescribedPredicate<JavaField> statics =
        DescribedPredicate.describe(
            "are static fields written in core",
            field ->
                CORE.test(field.getOwner())
                    && field.getModifiers().contains(JavaModifier.STATIC)
                    && !field.getModifiers().contains(JavaModifier.SYNTHETIC));
    fields().that(statics).should().beFinal().check(CLASSES);
    assertThat(CLASSES.stream().flatMap(type -> type.getFields().stream()).filter(statics))
        .noneMatch(ArchitectureTest::holdsMutableContainer);
  }

  /** Looks at the value, since a field's type does not tell {@code List.of} from an ArrayList. */
  private static boolean holdsMutableContainer(JavaField field) {
    Object value;
    try {
      java.lang.reflect.Field reflected = field.reflect();
      reflected.setAccessible(true);
      value = reflected.get(null);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
    if (value instanceof Collection || value instanceof Map) {
      return !value.getClass().getName().matches(".*(Immutable|Unmodifiable|Empty).*");
    }
    if (value.getClass().isArray()) {
      return java.lang.reflect.Array.getLength(value) > 0;
    }
    return value instanceof ThreadLocal
        || value instanceof BitSet
        || value instanceof Random
        || value instanceof Appendable
        || value.getClass().getName().startsWith("java.util.concurrent.");
  }

  static boolean isPublished(JavaClass type) {
    return !resideInAPackage(INTERNAL).test(type)
        && isVisible(type.getModifiers())
        && type.getEnclosingClass().map(ArchitectureTest::isPublished).orElse(true);
  }

  private static boolean isVisible(Set<JavaModifier> modifiers) {
    return modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED);
  }
}
