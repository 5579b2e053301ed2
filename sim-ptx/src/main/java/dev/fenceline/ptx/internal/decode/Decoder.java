package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;
import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.flow.Graph;
import dev.fenceline.ptx.internal.flow.InlinedCall;
import dev.fenceline.ptx.internal.flow.Kernel;
import dev.fenceline.ptx.internal.flow.Node;
import dev.fenceline.ptx.internal.flow.PrivateMemory;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.Origin;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceName;
import dev.fenceline.ptx.internal.module.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a kernel into one flow graph, with each call replaced by the routine that it calls. */
public final class Decoder {
  private static final int DEEPEST_CALL = 64;

  /** A routine being inlined. */
  private record Frame(Routine routine, @Nullable Origin call, Node end, @Nullable Frame caller) {
    Stream<Routine> chain() {
      return Stream.iterate(this, Objects::nonNull, Frame::caller).map(Frame::routine);
    }
  }

  private final PtxModule module;
  private final Emitter out;
  private final Symbols symbols;
  private final Operations operations;
  private final PrivateMemory memory;
  private final Strings strings = new Strings();
  private final Names globals;
  private final Node exit;
  private final List<InlinedCall> calls = new ArrayList<>();
  private @Nullable Set<String> taken;

  private Decoder(PtxModule module, Routine kernel, int gpus, Grounds grounds) {
    this.module = module;
    out =
        new Emitter(
            kernel
                .body()
                .operations()
                .findFirst()
                .map(Statement.Operation::origin)
                .orElse(new Origin(module.file(), kernel.spot().line(), "", null)),
            grounds);
    symbols = new Symbols(module, out);
    operations = new Operations(out, symbols, kernel, gpus);
    memory = new PrivateMemory(out.newRegister());
    globals = new Names(null, out);
    module.variables().forEach((name, variable) -> globals.put(name, new Names.Variable(variable)));
    exit = out.label();
  }

  /**
   * Decodes a kernel for a number of GPUs.
   *
   * @throws BadInputException at the first instruction that is wrong or not supported
   */
  public static Decoded decode(PtxModule module, Routine kernel, int gpus, Grounds grounds) {
    return new Decoder(module, kernel, gpus, grounds).decode(kernel);
  }

  private Decoded decode(Routine kernel) {
    Names names = new Names(globals, out);
    List<PrivateMemory.Slab> parameters =
        kernel.parameters().stream().map(parameter -> own(parameter, names)).toList();
    symbols.addresses().markLifetime(false);
    block(kernel.body(), names, new Frame(kernel, null, exit, null));
    out.place(exit);
    operations.leave();
    symbols.addresses().markLifetime(true);
    out.emit(new Exit());
    Graph graph = out.graph();
    operations.productRegisters().check(graph);
    symbols.activeLanes().track(graph);
    Kernel whole =
        new Kernel(graph, memory, calls, requireNonNull(out.inputs().get(Input.EARLY_EXITS)));
    return new Decoded(
        whole,
        out.inputs(),
        symbols.specials(),
        symbols.variables(),
        parameters,
        operations.dynamicOffset(),
        out.gaps());
  }

  private void block(Statement.Block block, Names outer, Frame frame) {
    Names names = new Names(outer, out);
    for (Statement statement : block.statements()) {
      if (statement instanceof Statement.Label label
          && !names.put(label.name(), new Names.Label(out.label(), label.targets()))) {
        throw label
            .spot()
            .mistake(
                "the label `%s` is defined twice; in inline PTX, put braces around it"
                    .formatted(label.name()));
      }
    }
    for (Statement statement : block.statements()) {
      if (statement instanceof Statement.Block inner) {
        block(inner, names, frame);
      } else if (statement instanceof Statement.Label label
          && names.find(label.name()).orElse(null) instanceof Names.Label place) {
        out.place(place.node());
      } else if (statement instanceof Declaration declaration) {
        declare(declaration, names);
      } else if (statement instanceof Statement.Operation operation) {
        operation(operation, names, frame);
      }
    }
  }

  private void declare(Declaration declaration, Names names) {
    switch (declaration.space()) {
      case "reg" -> names.declareRegisters(declaration);
      case "local", "param" -> own(declaration, names);
      default -> names.put(declaration.name(), new Names.Variable(declaration));
    }
  }

  private PrivateMemory.Slab own(Declaration declaration, Names names) {
    if (declaration.bytes() > PrivateMemory.MOST_BYTES || out.isTooLarge()) {
      throw declaration
          .spot()
          .mistake(
              "`%s` has %s bytes; the limit for local memory or a parameter is 64 KiB"
                  .formatted(declaration.name(), declaration.bytes()));
    }
    int bytes = (int) declaration.bytes();
    PrivateMemory.Slab slab =
        memory.add(
            declaration.space().equals("param") ? "parameter" : PrivateMemory.LOCAL,
            bytes,
            out.newRegisters(bytes / PrivateMemory.SLOT + 1));
    names.put(declaration.name(), new Names.Own(slab));
    if (slab.name().equals(PrivateMemory.LOCAL)) {
      symbols.addresses().declareLocal(slab);
    }
    return slab;
  }

  private void operation(Statement.Operation operation, Names names, Frame frame) {
    Cancellation.check();
    out.at(operation.origin().calledFrom(frame.call()));
    Step step = new Step(operation, names, symbols, out);
    if (out.isTooLarge()) {
      throw step.mistake(
          "with its calls inlined, this kernel is larger than the limit of a million steps");
    }
    Argument guard = operation.guard();
    if (guard == null) {
      run(step, frame);
    } else {
      out.when(step.value(guard, U8), () -> run(step, frame));
    }
  }

  private void run(Step s, Frame frame) {
    switch (s.name()) {
      case "bra" -> {
        s.expect(1);
        out.jump(s.label(s.argument(0)).node());
      }
      case "brx" -> {
        s.takeOne("idx");
        s.expect(2);
        List<String> targets = s.label(s.argument(1)).targets();
        for (int i = 0; i < targets.size(); i++) {
          out.branch(
              out.op(EQ, U32, s.value(0), i), s.label(new Argument.Name(targets.get(i), 0)).node());
        }
        out.emit(
            new Trap(
                FindingKind.MISUSE, "out of bounds: the index of this branch is past its table"));
      }
      case "ret" -> out.jump(frame.end());
      case "exit" -> out.jump(exit);
      case "trap", "brkpt" -> out.emit(new Trap(FindingKind.ASSERTION, "the kernel traps"));
      case "call" -> call(s, frame);
      case "mov", "selp" -> {
        strings.follow(s);
        operations.productRegisters().moves(out.nodesOf(() -> operations.decode(s)));
        return;
      }
      default -> {
        strings.follow(s);
        operations.decode(s);
        return;
      }
    }
    s.take("uni");
    s.finish();
  }

  private void call(Step s, Frame frame) {
    List<Argument> results =
        s.argument(0) instanceof Argument.Group group ? group.items() : List.of();
    int at = s.argument(0) instanceof Argument.Group ? 1 : 0;
    List<Argument> arguments =
        at + 1 < s.count() && s.argument(at + 1) instanceof Argument.Group group
            ? group.items()
            : List.of();
    String name = s.argument(at) instanceof Argument.Name named ? named.text() : "";
    Routine callee = module.routines().get(name);
    if (s.meaning(s.argument(at)).isPresent()) {
      callThrough(s, s.value(at), results, arguments, frame);
    } else if (callee != null && !callee.isKernel()) {
      inline(s, callee, results, arguments, frame);
    } else if (name.equals("__assertfail") || name.equals("__assert_fail")) {
      Optional<String> text =
          arguments.stream().findFirst().flatMap(first -> strings.textOf(s, first));
      out.emit(
          new Trap(
              FindingKind.ASSERTION,
              text.map("assert(%s)"::formatted).orElse("an assertion fails")));
    } else if (!name.equals("vprintf")) {
      throw s.mistake(
          "this calls `%s`, which the module does not define; of the library's functions only `assert` and `printf` are supported"
              .formatted(SourceName.of(name)));
    }
  }

  /** A pointer can name any function whose address the module takes. */
  private void callThrough(
      Step s, Operand pointer, List<Argument> results, List<Argument> arguments, Frame frame) {
    Node after = out.label();
    Origin origin = out.origin();
    for (Routine callee : module.routines().values()) {
      if (!callee.isKernel()
          && addressesTaken().contains(callee.name())
          && callee.parameters().size() == arguments.size()
          && callee.results().size() == results.size()) {
        out.when(
            out.op(EQ, U64, pointer, Symbols.addressOf(module, callee.name())),
            () -> {
              inline(s, callee, results, arguments, frame);
              out.jump(after);
            });
        out.at(origin);
      }
    }
    out.emit(new Trap(FindingKind.MISUSE, "this calls a pointer that is no function of its type"));
    out.place(after);
  }

  private Set<String> addressesTaken() {
    if (taken == null) {
      taken =
          Stream.concat(
                  module.variables().values().stream()
                      .flatMap(variable -> variable.initial().stream()),
                  module
                      .operationsNearAddressOfFunction()
                      .filter(operation -> !operation.opcode().startsWith("call"))
                      .flatMap(operation -> operation.arguments().stream()))
              .map(argument -> argument instanceof Argument.ByteOf part ? part.address() : argument)
              .flatMap(
                  argument ->
                      argument instanceof Argument.Name named
                          ? Stream.of(named.text())
                          : Stream.empty())
              .collect(Collectors.toSet());
    }
    return taken;
  }

  private void inline(
      Step s, Routine callee, List<Argument> results, List<Argument> arguments, Frame frame) {
    String name = SourceName.of(callee.name()).toString();
    if (frame.chain().anyMatch(open -> open.name().equals(callee.name()))
        || frame.chain().count() > DEEPEST_CALL) {
      throw s.mistake(
          "`%s` can call itself, or calls nest more than 64 deep; recursion is not supported"
              .formatted(name));
    } else if (callee.parameters().size() != arguments.size()
        || callee.results().size() != results.size()) {
      throw s.mistake(
          "`%s` takes %s arguments and gives %s results"
              .formatted(name, callee.parameters().size(), callee.results().size()));
    }
    Names names = new Names(globals, out);
    for (int i = 0; i < arguments.size(); i++) {
      Declaration parameter = callee.parameters().get(i);
      if (s.meaning(arguments.get(i)).orElse(null) instanceof Names.Own passed
          && parameter.space().equals("param")) {
        names.put(parameter.name(), passed);
      } else if (parameter.space().equals("reg")) {
        int register = out.newRegister();
        out.set(register, s.value(arguments.get(i), U64));
        names.put(parameter.name(), new Names.Register(register, "b64"));
      } else {
        Type type = Format.integer(Math.min(Long.BYTES, parameter.elementBytes()), false);
        out.emit(
            new Store(
                List.of(s.value(arguments.get(i), type)),
                type,
                Emitter.number(own(parameter, names).address()),
                Mode.WEAK));
      }
    }
    for (int i = 0; i < results.size(); i++) {
      Names.Meaning result = s.meaning(results.get(i)).orElse(null);
      if (!(callee.results().get(i).space().equals("reg")
          ? result instanceof Names.Register
          : result instanceof Names.Own)) {
        throw s.mistake(
            "a result of `%s` must go to a variable of its own state space".formatted(name));
      }
      names.put(callee.results().get(i).name(), requireNonNull(result));
    }
    Node end = out.label();
    int first = out.newRegister();
    Node entry =
        new Node(
            Taint.marking(first, Operand.ZERO, Taint.Origin.UNSET_REGISTER, Operand.ZERO),
            out.origin());
    out.place(entry);
    block(callee.body(), names, new Frame(callee, out.origin(), end, frame));
    out.place(end);
    calls.add(new InlinedCall(entry, first, out.newRegister()));
  }
}
