package dev.fenceline.cli.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PatchTest {
  private static SourceFile file(String name, String text, Charset charset) {
    return new SourceFile(Path.of("src", name).toAbsolutePath(), text, charset, line -> line != 4);
  }

  private static Patch fenced(SourceFile file, String code) {
    Statement statement =
        file.statements().filter(one -> one.span().text().equals(code)).findFirst().orElseThrow();
    return new Patch(new LinkedHashSet<>(Layout.before(statement, "fence();")));
  }

  @Test
  void aDiffKeepsTheBytesAndLineEndsOfItsFile() {
    SourceFile file =
        file("a b.cu", "void f() { // caf\u00e9\r\n\tx = 1;\r\n}", StandardCharsets.ISO_8859_1);
    assertThat(
            new String(
                fenced(file, "x = 1;").diff(Path.of("").toAbsolutePath()),
                StandardCharsets.ISO_8859_1))
        .isEqualTo(
            """
            --- a/src/a b.cu\t
            +++ b/src/a b.cu\t
            @@ -1,3 +1,4 @@
             void f() { // caf\u00e9\r
            +\tfence();\r
             \tx = 1;\r
             }
            \\ No newline at end of file
            """);
  }

  @Test
  void whatThePreprocessorLeavesOutHasNoStatements() {
    SourceFile file =
        file(
            "k.cu",
            "void f() {\n  /* y = 0; */\n#if 0\n  if (x) {\n#else\n  if (s == \"}\") {\n#endif\n    x = 1;\n  }\n}\n",
            StandardCharsets.UTF_8);
    assertThat(
            file.statements()
                .filter(one -> !one.is(Statement.Kind.BLOCK))
                .map(one -> one.head().text()))
        .containsExactly("void f()", "s == \"}\"", "x = 1;");
  }

  @Test
  void theTextThatIsCheckedKeepsItsLineNumbers() {
    String text = "class K { void f() {\n  if (c) x = 1; // one\n  y = 2;\n} }\n";
    SourceFile java = file("K.java", text, StandardCharsets.UTF_8);
    assertThat(
            fenced(java, "x = 1;")
                .textWithOldNumbers(java)
                .lines()
                .map(line -> line.strip().replaceAll(" +", " ")))
        .startsWith("class K { void f() {", "if (c) { fence(); x = 1; }", "y = 2;");
    SourceFile cuda = file("k.cu", text, StandardCharsets.UTF_8);
    assertThat(fenced(cuda, "x = 1;").textWithOldNumbers(cuda))
        .containsPattern("#line 2 \".*k.cu\"\n *x = 1;")
        .containsPattern("#line 2 .*\n *}\n *y = 2;");
  }

  @Test
  void anIncludeGoesInsideAGuardAndOutsideOtherConditionals() {
    SourceFile file =
        file(
            "k.cuh",
            "#ifndef K\n#define K\n#if A\n#include <a>\n#endif\nint x;\n#endif\n",
            StandardCharsets.UTF_8);
    assertThat(new Patch(Set.copyOf(Layout.include(file, "b"))).text(file))
        .startsWith("#ifndef K\n#define K\n#include <b>\n#if A\n");
  }
}
