package dev.fenceline.cli.internal.result;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.scenario.Expectation;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.report.DeviceReport;
import dev.fenceline.internal.report.Report;
import java.io.IOException;

/** What an input that ran on a device has besides its report. */
public record DeviceRun(String backend, DeviceReport trial) {
  /**
   * A device need not show what the model allows, and cannot see a race. So only {@code expect:
   * pass} is put to the runs, and any other expectation to the model, which the runs must not
   * contradict.
   */
  public Expectation.Comparison compare(Expectation expectation) {
    if (trial.sawForbidden()) {
      return new Expectation.Comparison(
          Expectation.Match.DIFFERS,
          "NOT AS EXPECTED: the device gave an outcome that the model forbids.");
    }
    if (expectation instanceof Expectation.Pass) {
      return expectation.compare(
          trial.checked().verdict() == Verdict.FAIL ? trial.checked() : trial.report());
    }
    Expectation.Comparison ofModel = expectation.compare(trial.checked());
    if (ofModel.match() == Expectation.Match.MET
        && trial.report().verdict() == Verdict.INCONCLUSIVE) {
      return new Expectation.Comparison(
          Expectation.Match.UNDECIDED, "NOT CONFIRMED: the runs were inconclusive.");
    }
    return new Expectation.Comparison(
        ofModel.match(), ofModel.text() + " (That is the model's answer.)");
  }

  void write(JsonGenerator json) throws IOException {
    Report.Answer answer = trial.report().answer();
    json.writeStringField("backend", backend);
    json.writeStringField("device", trial.device());
    json.writeArrayFieldStart("outcomes");
    for (DeviceReport.Row row : trial.rows()) {
      json.writeStartObject();
      json.writeNumberField("count", row.count());
      json.writeStringField("model", Words.of(row.standing()));
      DeviceReport.Failure failure = row.failure();
      if (failure != null) {
        json.writeStringField("kind", Words.of(failure.kind()));
        json.writeStringField("message", failure.message());
        json.writeStringField("file", failure.site().file());
        json.writeNumberField("line", failure.site().line());
      } else if (answer != null) {
        json.writeBooleanField("asked", row.asked());
        json.writeObjectFieldStart("values");
        for (int column = 0; column < answer.columns().size(); column++) {
          json.writeNumberField(answer.columns().get(column), row.values().get(column));
        }
        json.writeEndObject();
      }
      json.writeEndObject();
    }
    json.writeEndArray();
  }
}
