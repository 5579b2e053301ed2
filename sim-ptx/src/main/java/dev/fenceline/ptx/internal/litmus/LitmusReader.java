package dev.fenceline.ptx.internal.litmus;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.litmus.LitmusParser.CellContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.DeclarationContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.DeclarationsContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.RowContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.TermContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.TestContext;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.antlr.v4.runtime.Token;

/** Turns the text of a litmus test into a program. */
public final class LitmusReader {
  private LitmusReader() {}

  /**
   * Reads one test.
   *
   * @param fileName as errors should show it; sites leave its folder out
   * @throws BadInputException at the first mistake
   */
  public static Program read(String fileName, String text) {
    Source source = new Source(fileName, text);
    TestContext test = source.parse();
    Locations locations = new Locations(source);
    Grid grid = new Grid(source, test.threads());
    declare(source, test.declarations(), locations, grid);
    LitmusDecoder decoder = new LitmusDecoder(source, locations);
    for (RowContext row : test.row()) {
      List<CellContext> cells = row.cell();
      if (cells.size() != grid.threads().size()) {
        throw source.error(
            row.getStart(),
            "this row has %s but the test has %s; put `|` between cells, empty ones too, and `;` after the last",
            Source.count(cells.size(), "column"),
            Source.count(grid.threads().size(), "thread"));
      }
      for (int column = 0; column < cells.size(); column++) {
        decoder.decode(cells.get(column), grid.threads().get(column));
      }
    }
    String name = source.name(test.title());
    List<Launch> launches = grid.launches(name);
    Question question = new QuestionReader(source, locations, grid).question(test);
    return new Program(name, grid.machine(), locations.regions(), launches, question);
  }

  private static void declare(
      Source source, DeclarationsContext declarations, Locations locations, Grid grid) {
    Map<Boolean, List<DeclarationContext>> isRegister =
        declarations.declaration().stream()
            .collect(Collectors.partitioningBy(each -> each.term().register != null));
    locations.declare(isRegister.getOrDefault(false, List.of()));
    for (DeclarationContext declaration : isRegister.getOrDefault(true, List.of())) {
      TermContext term = declaration.term();
      if (declaration.proxy != null) {
        throw source.error(
            term.getStart(),
            "a register cannot be an alias or shared; give it a value, as in `P0:r0=1`");
      }
      Token value = declaration.operand().atom;
      long bits =
          Source.isNumber(value)
              ? source.number(value)
              : Region.address(locations.regionOf(value), 0);
      grid.thread(term.operand().atom).initialise(term.register, bits, declaration);
    }
  }
}
