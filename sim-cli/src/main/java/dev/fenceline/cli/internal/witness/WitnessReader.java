package dev.fenceline.cli.internal.witness;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.LazyPicture;
import dev.fenceline.internal.report.OutcomeTable;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Trace;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads format 1. Whatever it accepts can be printed. */
final class WitnessReader {
  private final List<Site> sites;
  private final PictureReader pictures = new PictureReader(this::site);

  private WitnessReader(List<Site> sites) {
    this.sites = sites;
  }

  static Report read(WitnessValue root, Path file) {
    WitnessReader reader = new WitnessReader(root.get("sites").list(site -> siteEntry(site, file)));
    return Report.builder(
            root.get("name").string(),
            root.get("model").oneOf(MemoryModel.values(), Spellings::model))
        .size(root.get("size").string())
        .verdict(root.get("verdict").oneOf(Verdict.values(), Spellings::verdict))
        .coverage(root.get("coverage").oneOf(Report.Coverage.values(), Spellings::coverage))
        .caveats(root.get("caveats").list(WitnessValue::string))
        .notes(root.get("notes").list(WitnessValue::string))
        .assumptions(root.get("assumptions").list(WitnessValue::string))
        .executions(root.get("executions").number(0, Long.MAX_VALUE))
        .assertions(root.get("assertions").number(0, Long.MAX_VALUE))
        .unreached(root.get("unreached").list(reader::site))
        .findings(root.get("findings").list(reader::finding))
        .answer(root.find("condition").map(reader::answer).orElse(null))
        .build();
  }

  private static Site siteEntry(WitnessValue json, Path file) {
    List<Site.Frame> frames =
        json.get("frames")
            .list(
                frame ->
                    new Site.Frame(
                        frame.get("file").string(),
                        (int) frame.get("line").number(Integer.MIN_VALUE, Integer.MAX_VALUE),
                        frame.get("function").string(),
                        frame.get("text").string(),
                        frame.find("path").map(path -> beside(file, path)).orElse("")));
    json.get("frames").expect(!frames.isEmpty(), "at least one frame");
    return new Site(frames, (int) json.get("main").number(0, frames.size() - 1));
  }

  private static String beside(Path file, WitnessValue path) {
    try {
      return FileNames.canonical(file).resolveSibling(path.string()).toString();
    } catch (InvalidPathException ofAnotherSystem) {
      return "";
    }
  }

  private Site site(WitnessValue position) {
    position.expect(position.natural() < sites.size(), "the position of an entry in `sites`");
    return sites.get(position.natural());
  }

  private Diagnosis finding(WitnessValue json) {
    return new Diagnosis(
        json.get("kind").oneOf(FindingKind.values(), Spellings::kind),
        json.get("message").string(),
        json.get("parties")
            .list(
                party ->
                    new Diagnosis.Party(
                        party.get("thread").string(),
                        party.get("did").string(),
                        site(party.get("site")))),
        json.get("links")
            .list(
                link ->
                    new Diagnosis.Link(
                        link.get("problem").string(),
                        link.get("change").string(),
                        link.find("site").map(this::site).orElse(null))),
        trace(json.get("trace"), pictures.read(json, "picture")),
        json.find("needsWeakMemory").map(WitnessValue::truth),
        json.get("clearedBy").list(WitnessValue::string),
        List.of(),
        json.find("fixTried")
            .map(word -> word.oneOf(Diagnosis.Trial.values(), Spellings::trial))
            .orElse(Diagnosis.Trial.NOT_TRIED));
  }

  private Trace trace(WitnessValue json, LazyPicture drawing) {
    Set<Integer> ids = new HashSet<>();
    List<WitnessValue> references = new ArrayList<>();
    Trace trace =
        new Trace(
            json.list(
                lane ->
                    new Trace.Lane(
                        lane.get("thread").string(),
                        lane.get("steps").list(step -> step(step, ids, references)))),
            drawing);
    references.forEach(
        source -> source.expect(ids.contains(source.natural()), "the id of a step in this trace"));
    return trace;
  }

  private Trace.Step step(WitnessValue json, Set<Integer> ids, List<WitnessValue> references) {
    WitnessValue id = json.get("id");
    id.expect(ids.add(id.natural()), "an id that no other step has");
    List<WitnessValue> sources =
        json.find("sources").map(list -> list.list(source -> source)).orElse(List.of());
    references.addAll(sources);
    return new Trace.Step(
        id.natural(),
        json.get("text").string(),
        site(json.get("site")),
        sources.stream().map(WitnessValue::natural).toList(),
        json.find("culprit").map(WitnessValue::truth).orElse(false),
        json.find("matters").map(WitnessValue::truth).orElse(false));
  }

  private Report.Answer answer(WitnessValue json) {
    List<String> columns = json.get("columns").list(WitnessValue::string);
    return new Report.Answer(
        json.get("text").string(),
        json.get("holds").truth(),
        json.get("allowed").truth(),
        columns,
        json.get("outcomes").list(outcome -> outcome(outcome, columns.size())),
        json.find("example")
            .map(example -> trace(example, pictures.read(json, "picture")))
            .orElse(null),
        json.find("table")
            .map(
                table ->
                    new OutcomeTable(
                        table.get("rows").list(row -> row(row, columns.size())),
                        table.get("omitted").natural()))
            .orElse(null));
  }

  private OutcomeTable.Row row(WitnessValue json, int columns) {
    return new OutcomeTable.Row(
        values(json, columns),
        json.get("asked").truth(),
        json.get("sc").oneOf(OutcomeTable.Status.values(), Spellings::status),
        json.get("ptx").oneOf(OutcomeTable.Status.values(), Spellings::status),
        pictures.read(json, "picture"),
        json.find("refutation")
            .map(
                why ->
                    new OutcomeTable.Refutation(
                        why.get("axiom").string(),
                        why.get("rule").string(),
                        why.get("onlyWay").truth(),
                        pictures.read(why, "picture")))
            .orElse(null));
  }

  private static Report.Outcome outcome(WitnessValue json, int columns) {
    return new Report.Outcome(values(json, columns), json.get("satisfies").truth());
  }

  private static List<Long> values(WitnessValue json, int columns) {
    List<Long> values =
        json.get("values").list(value -> value.number(Long.MIN_VALUE, Long.MAX_VALUE));
    json.get("values").expect(values.size() == columns, "one value for each column");
    return values;
  }
}
