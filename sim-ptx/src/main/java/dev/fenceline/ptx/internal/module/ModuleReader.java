package dev.fenceline.ptx.internal.module;

import dev.fenceline.internal.program.Program;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/** Turns text into a {@link PtxModule}, whose bodies and initial values are parsed on demand. */
final class ModuleReader {
  private static final List<String> SPACES =
      List.of("reg", "param", "local", "shared", "global", "const");
  private static final List<String> UNUSED = List.of("visible", "weak", "common", "ptr");

  private final String file;
  private final Syntax syntax;
  private final Arguments arguments;

  ModuleReader(String file) {
    this.file = file;
    syntax = new Syntax(file);
    arguments = new Arguments(syntax);
  }

  PtxModule read(String text) {
    Outline outline = new Outline(text);
    Map<Long, String> files = new HashMap<>();
    List<Excerpt> sections = outline.debugNames();
    Supplier<DebugNames> functions = new Deferred<>(() -> new DebugNames(sections));
    Function<String, LineTable> lines =
        symbol -> new LineTable(symbol, files, functions, arguments);
    Map<String, Routine> routines = new LinkedHashMap<>();
    Map<String, Declaration> variables = new LinkedHashMap<>();
    syntax.items(
        outline.text(),
        item -> {
          if (item.fileNumber != null) {
            files.put(arguments.count(item.fileNumber, Integer.MAX_VALUE), LineTable.path(item));
          } else if (item.addressSize != null && !item.addressSize.getText().equals("64")) {
            throw syntax
                .spot(item.addressSize)
                .mistake("only 64-bit addresses are supported; compile with -m64");
          } else if (item.declaration() != null) {
            declarations(item.declaration(), outline)
                .forEach(variable -> variables.put(variable.name(), variable));
          } else if (item.routine() != null && item.routine().block() != null) {
            Routine routine = routine(item.routine(), outline, lines);
            if (routines.put(routine.name(), routine) != null) {
              throw routine.spot().mistake("`%s` is defined twice".formatted(routine.name()));
            }
          }
        });
    return new PtxModule(file, routines, variables);
  }

  private Routine routine(
      PtxParser.RoutineContext routine, Outline outline, Function<String, LineTable> lines) {
    Map<String, List<Long>> tuning = new HashMap<>();
    for (PtxParser.QualifierContext qualifier : routine.qualifier()) {
      tuning.put(
          word(qualifier),
          qualifier.NUMBER().stream()
              .map(number -> arguments.count(number.getSymbol(), Integer.MAX_VALUE))
              .toList());
    }
    Token name = routine.WORD().getSymbol();
    String symbol = name.getText();
    Excerpt body = outline.within(routine.block().getStart());
    if (body == null) {
      throw syntax.spot(name).mistake("the braces of `%s` do not match".formatted(symbol));
    }
    return new Routine(
        syntax.spot(name),
        symbol,
        routine.entry != null,
        parameters(routine.results),
        parameters(routine.inputs),
        tuning,
        () -> body.text,
        new Deferred<>(() -> body(body, lines.apply(symbol))));
  }

  private List<Declaration> parameters(PtxParser.@Nullable ParametersContext list) {
    return list == null
        ? List.of()
        : list.parameter().stream()
            .map(each -> declaration(each.qualifier(), each.declarator(), null))
            .toList();
  }

  private Statement.Block body(Excerpt text, LineTable lines) {
    List<Statement> statements = new ArrayList<>();
    syntax.statements(text, statement -> add(statement, lines, statements));
    return new Statement.Block(statements);
  }

  private void add(
      PtxParser.StatementContext statement, LineTable lines, List<Statement> statements) {
    if (statement.block() != null) {
      List<Statement> inner = new ArrayList<>();
      statement.block().statement().forEach(each -> add(each, lines, inner));
      statements.add(new Statement.Block(inner));
    } else if (statement.location() != null) {
      lines.move(statement.location());
    } else if (statement.label != null) {
      statements.add(
          new Statement.Label(
              syntax.spot(statement.label),
              statement.label.getText(),
              statement.targets.stream().map(Token::getText).toList()));
    } else if (statement.declaration() != null) {
      statements.addAll(declarations(statement.declaration(), null));
    } else if (statement.operation() != null) {
      statements.add(operation(statement.operation(), lines));
    }
  }

  private Statement.Operation operation(PtxParser.OperationContext operation, LineTable lines) {
    Argument guard = null;
    if (operation.guard != null) {
      String predicate = operation.guard.getText();
      guard =
          operation.negated == null
              ? new Argument.Name(predicate, 0)
              : new Argument.Negation(predicate);
    }
    StringBuilder opcode = new StringBuilder(operation.opcode.getText());
    operation.DIRECTIVE().forEach(qualifier -> opcode.append(qualifier.getText()));
    Spot spot = syntax.spot(operation.opcode);
    return new Statement.Operation(
        spot,
        lines.at(spot),
        guard,
        opcode.toString().intern(),
        arguments.list(operation.arguments()));
  }

  private List<Declaration> declarations(
      PtxParser.DeclarationContext all, @Nullable Outline outline) {
    return all.declarator().stream()
        .map(each -> declaration(all.qualifier(), each, outline))
        .toList();
  }

  private Declaration declaration(
      List<PtxParser.QualifierContext> qualifiers,
      PtxParser.DeclaratorContext declarator,
      @Nullable Outline outline) {
    Spot spot = syntax.spot(declarator.getStart());
    String space = "";
    String type = "";
    int alignment = 0;
    long count = 1;
    boolean external = false;
    for (PtxParser.QualifierContext qualifier : qualifiers) {
      String word = word(qualifier);
      if (SPACES.contains(word)) {
        space = space.isEmpty() ? word : space;
      } else if (word.equals("align") && qualifier.NUMBER().size() == 1) {
        // After the type, it speaks of what a pointer points to.
        alignment =
            type.isEmpty()
                ? (int) arguments.count(qualifier.NUMBER(0).getSymbol(), 1 << 16)
                : alignment;
      } else if (word.matches("v[248]")) {
        count = Long.parseLong(word.substring(1));
      } else if (word.equals("extern")) {
        external = true;
      } else if (!UNUSED.contains(word) && !word.equals("managed")) {
        type = word;
      }
      // One copy for all GPUs would not be what the other variables get.
      space = word.equals("managed") ? word : space;
    }
    if (space.isEmpty() || type.isEmpty()) {
      throw syntax
          .spot(qualifiers.get(0).getStart())
          .mistake(
              "unknown directive, or a declaration that lacks its state space or type, as in `.reg .b32 %r1;`");
    }
    PtxParser.ArgumentContext given = declarator.argument();
    Excerpt omitted = given == null || outline == null ? null : outline.within(given.getStart());
    Supplier<List<Argument>> values = values(given, omitted);
    for (PtxParser.DimensionContext dimension : declarator.dimension()) {
      long most = Program.MAX_BYTES / Math.max(1, count);
      count *=
          dimension.NUMBER() == null
              ? Math.min(most, values.get().size())
              : arguments.count(dimension.NUMBER().getSymbol(), most);
    }
    List<Argument> initial = new InitialValues(spot, values, count);
    int range =
        declarator.range == null ? 0 : (int) arguments.count(declarator.range, Integer.MAX_VALUE);
    return new Declaration(
        spot, declarator.WORD().getText(), space, type, alignment, count, range, external, initial);
  }

  private Supplier<List<Argument>> values(
      PtxParser.@Nullable ArgumentContext given, @Nullable Excerpt omitted) {
    if (omitted != null) {
      return new Deferred<>(() -> flatten(syntax.argument(omitted)));
    }
    List<Argument> values = given == null ? List.of() : flatten(given);
    return () -> values;
  }

  private static final class InitialValues extends AbstractList<Argument> {
    private final Spot spot;
    private final Supplier<List<Argument>> values;
    private final long most;

    InitialValues(Spot spot, Supplier<List<Argument>> values, long most) {
      this.spot = spot;
      this.values = values;
      this.most = most;
    }

    @Override
    public Argument get(int index) {
      return values.get().get(index);
    }

    @Override
    public int size() {
      if (values.get().size() > most) {
        throw spot.mistake("there are more initial values than elements");
      }
      return values.get().size();
    }
  }

  private List<Argument> flatten(PtxParser.ArgumentContext given) {
    List<Argument> values = new ArrayList<>();
    flatten(arguments.read(given), values);
    return values;
  }

  private static void flatten(Argument value, List<Argument> into) {
    if (value instanceof Argument.Group group) {
      group.items().forEach(item -> flatten(item, into));
    } else {
      into.add(value);
    }
  }

  private static String word(PtxParser.QualifierContext qualifier) {
    return qualifier.DIRECTIVE().getText().substring(1);
  }
}
