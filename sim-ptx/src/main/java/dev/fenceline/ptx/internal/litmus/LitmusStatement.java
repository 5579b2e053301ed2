package dev.fenceline.ptx.internal.litmus;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.ptx.internal.litmus.LitmusParser.InstructionContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.OperandContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/** One instruction as written. A decoder takes the qualifiers it knows; any left is a mistake. */
final class LitmusStatement {
  private static final Pattern TYPE = Pattern.compile("[busf](8|16|32|64|128)");

  private final Source source;
  private final InstructionContext syntax;
  private final ThreadBuilder thread;
  private final List<OperandContext> operands;
  private final List<String> qualifiers;
  private final String mnemonic;
  private final Set<String> offered = new LinkedHashSet<>();
  private @Nullable String missing;

  LitmusStatement(Source source, InstructionContext syntax, ThreadBuilder thread) {
    this.source = source;
    this.syntax = syntax;
    this.thread = thread;
    operands = syntax.operand();
    qualifiers = new ArrayList<>(Arrays.asList(Source.lowerCase(opcode()).split("\\.", -1)));
    mnemonic = qualifiers.remove(0);
  }

  Token opcode() {
    return syntax.getStart();
  }

  String mnemonic() {
    return mnemonic;
  }

  ThreadBuilder thread() {
    return thread;
  }

  InstructionContext syntax() {
    return syntax;
  }

  boolean hasQualifiers() {
    return !qualifiers.isEmpty();
  }

  /** Takes a qualifier if it is there. */
  boolean take(String word) {
    offered.add(word);
    return qualifiers.remove(word);
  }

  /**
   * Takes the qualifier that is one of the choices. If there is none it gives the first choice, and
   * {@link #expect} refuses the instruction: by then a misspelt qualifier can be told from none.
   */
  String take(String what, List<String> choices) {
    offered.addAll(choices);
    for (int i = 0; i < qualifiers.size(); i++) {
      if (choices.contains(qualifiers.get(i))) {
        return qualifiers.remove(i);
      }
    }
    if (missing == null) {
      missing = what + ": one of ." + String.join(", .", choices);
    }
    return choices.get(0);
  }

  /** Takes one of the choices if it is there, and otherwise gives the first. */
  String takeOrFirst(List<String> choices) {
    return choices.stream().filter(this::take).findFirst().orElse(choices.get(0));
  }

  /** Ends the qualifiers, and checks the operands' number against examples of them. */
  void expect(String... examples) {
    expectAtLeast(examples.length, examples);
  }

  void expectAtLeast(int fewest, String... examples) {
    if (!qualifiers.isEmpty()) {
      String extra = qualifiers.get(0);
      throw source.error(
          opcode(),
          "%s cannot take %s%s",
          Source.quote(opcode()),
          Source.quote("." + extra),
          adviceOn(extra));
    }
    if (missing != null) {
      throw source.error(opcode(), "%s needs %s", Source.quote(opcode()), missing);
    }
    if (operands.size() < fewest || operands.size() > examples.length) {
      throw source.error(
          opcode(),
          "%s takes %s%s, not %d; write %s",
          Source.quote(opcode()),
          fewest < examples.length ? fewest + " to " : "",
          Source.count(examples.length, "operand"),
          operands.size(),
          Source.quote((opcode().getText() + " " + String.join(", ", examples)).strip()));
    }
  }

  private String adviceOn(String extra) {
    if (TYPE.matcher(extra).matches()) {
      return "; every value has 64 bits, so leave the type out";
    }
    if (offered.contains(extra)) {
      return "; it repeats or contradicts another qualifier, so remove one";
    }
    return Source.suggest(extra, offered, missing == null ? "remove it" : "it needs " + missing);
  }

  int operandCount() {
    return operands.size();
  }

  /** An operand that names memory, perhaps in brackets. */
  Token location(int position) {
    return operands.get(position).atom;
  }

  /** Any other operand. */
  Token operand(int position) {
    OperandContext operand = operands.get(position);
    if (operand.OPEN_BRACKET() != null) {
      throw source.error(
          operand.getStart(), "only a location can stand in `[ ]`; remove the brackets");
    }
    return operand.atom;
  }

  int target(int position) {
    return thread.target(operand(position));
  }

  Operand value(int position) {
    return thread.value(operand(position));
  }

  void emit(Instruction instruction) {
    thread.add(instruction, syntax);
  }
}
