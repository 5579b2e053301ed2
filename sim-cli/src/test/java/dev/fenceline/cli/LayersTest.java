package dev.fenceline.cli;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static dev.fenceline.cli.ArchitectureTest.CLASSES;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaFieldAccess;
import dev.fenceline.internal.interpreter.ThreadState;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules between the packages of the core. Their order is that of the manual's table. */
class LayersTest {
  private static final String CORE = "dev.fenceline.internal";

  private static DescribedPredicate<JavaClass> in(String... packages) {
    return resideInAnyPackage(
        Stream.of(packages).map(name -> CORE + "." + name + "..").toArray(String[]::new));
  }

  private static void forbid(
      DescribedPredicate<JavaClass> user, DescribedPredicate<JavaClass> used) {
    noClasses().that(user).should().dependOnClassesThat(used).check(CLASSES);
  }

  private static List<String> layers() throws IOException {
    String page = Files.readString(Call.ROOT.resolve("docs/architecture.md"));
    String table = page.split("## The core's packages", -1)[1].split("\n## ", -1)[0];
    return Pattern.compile("(?m)^\\| `(\\w+)")
        .matcher(table)
        .results()
        .map(row -> row.group(1))
        .distinct()
        .toList();
  }

  @Test
  void theManualListsEveryPackage() throws IOException {
    assertThat(
            CLASSES.stream()
                .map(JavaClass::getPackageName)
                .filter(name -> name.startsWith(CORE + "."))
                .map(name -> name.split("\\.", -1)[3]))
        .hasSameElementsAs(layers());
  }

  @Test
  void aPackageUsesOnlyThoseAboveIt() throws IOException {
    List<String> layers = layers();
    for (int at = 0; at + 1 < layers.size(); at++) {
      forbid(
          in(layers.get(at)).or(resideInAPackage(CORE)),
          in(layers.subList(at + 1, layers.size()).toArray(String[]::new)));
    }
  }

  @Test
  void noEngineUsesAnother() {
    slices().matching(CORE + ".engine.(*)..").should().notDependOnEachOther().check(CLASSES);
    forbid(resideInAPackage(CORE + ".engine"), in("engine.*"));
  }

  /** Engines keep states as snapshots. What changes one is public only for the subpackages. */
  @Test
  void onlyTheInterpreterChangesAThread() {
    noClasses()
        .that(not(in("interpreter")))
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe(
                "a field or a mutator of a thread's state",
                access ->
                    access.getTargetOwner().isEquivalentTo(ThreadState.class)
                        && (access instanceof JavaFieldAccess
                            || Set.of("emit", "event", "jump", "advance", "spin", "doubt")
                                .contains(access.getName()))))
        .check(CLASSES);
  }

  /** A fault in the engines' clocks must not also be in the axioms that check them. */
  @Test
  void theModelAndTheClocksShareNothing() {
    forbid(in("model"), in("order"));
    forbid(in("order"), in("model"));
  }

  @Test
  void theExplanationsHaveNoCycle() {
    slices().matching(CORE + ".(explain.*)").should().beFreeOfCycles().check(CLASSES);
    forbid(in("explain.*"), resideInAPackage(CORE + ".explain"));
  }

  @Test
  void theCommandLineKeepsOutOfTheEngines() {
    forbid(
        resideInAPackage("dev.fenceline.cli.."),
        in("*").and(not(in("program", "report", "verify", "advice", "device"))));
  }

  /** Engines may each have their version of one job, and ports keep their upstream's names. */
  @Test
  void noTwoClassesOfAModuleShareAName() {
    Map<String, List<JavaClass>> byName =
        CLASSES.stream()
            .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
            .collect(groupingBy(type -> module(type) + " " + type.getSimpleName()));
    assertThat(byName.values())
        .filteredOn(namesakes -> namesakes.size() > 1)
        .allMatch(
            namesakes ->
                namesakes.stream().allMatch(in("engine.*"))
                    || namesakes.stream().allMatch(ArchitectureTest::isPublished));
  }

  private static String module(JavaClass type) {
    String name = type.getPackageName().split("\\.", -1)[2];
    return List.of("models", "ptx", "devices", "cli").contains(name) ? name : "core";
  }
}
