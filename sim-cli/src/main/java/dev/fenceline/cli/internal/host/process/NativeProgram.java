package dev.fenceline.cli.internal.host.process;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.cuda.SourceFiles;
import dev.fenceline.cli.internal.host.runtime.ParsedModules;
import dev.fenceline.cli.internal.host.work.Gpus;
import dev.fenceline.cli.internal.host.work.HostMemory;
import dev.fenceline.cli.internal.host.work.HostProgram;
import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.ptx.internal.module.SourceText;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Function;

/** A program that runs natively, against the stand-in runtime. */
public final class NativeProgram implements HostProgram, AutoCloseable {
  final String name;
  final int version;
  final ParsedModules modules;
  final SourceLines lines = new SourceLines();
  private final List<String> command;
  private final Source.Host source;
  private final SourceText sources;
  private final InputClock clock;

  /**
   * @param command starts it under the supervisor
   * @param version of the toolkit, as {@code CUDART_VERSION}
   */
  public NativeProgram(List<String> command, Source.Host source, int version, InputClock clock) {
    this.command = command;
    this.source = source;
    this.version = version;
    this.clock = clock;
    name = FileNames.name(source.files().get(0));
    sources = new SourceFiles(source.files().get(0));
    modules = new ParsedModules(name);
  }

  @Override
  public SourceText sources() {
    return sources;
  }

  @Override
  public Exit run(Function<HostMemory, Gpus> gpus, boolean shown) {
    clock.phase("running the program");
    PrintStream output =
        shown
            ? System.err
            : new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8);
    try (HostProcess process = new HostProcess(command, source.folder(), clock, output)) {
      return new CallServer(this, process, gpus).toEnd();
    } catch (IOException e) {
      throw new UnavailableException(
          "%s: cannot run it: %s".formatted(source.given().text(), FileNames.reason(e)));
    } catch (BadInputException e) {
      throw source.given().mistake(requireNonNull(e.getMessage()));
    }
  }

  boolean mustStop() {
    return clock.isInterrupted() || clock.left().isNegative();
  }

  /** Why it must, as a caveat. */
  String stopped(String when) {
    return clock.isInterrupted()
        ? "interrupted " + when
        : "time ran out " + when + "; try a longer --timeout, or look for a loop that never ends";
  }

  @Override
  public void close() {
    lines.close();
  }
}
