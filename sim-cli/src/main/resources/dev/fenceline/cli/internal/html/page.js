const inputs = JSON.parse(document.getElementById("data").textContent);
const KINDS = { race: "Race", assertion: "Wrong value", hang: "Hang", misuse: "Misuse" };
const UNTRUE = /polls-acquire|flags-release/i;

/** The execution on show, which the keys step through. */
let active = null;

function execution(input, picture, marks = []) {
  active = picture ? executionView(input, picture, marks) : null;
  if (active) return active.element;
  return marks.length > 0 && make("section", make("h3", "The source"), sourceView(input.sources, marks).element);
}

function verdictOf(input) {
  const { report } = input;
  if (!report) return make("span.verdict.inconclusive", input.exit === 0 ? "skipped" : "error");
  if (report.condition) {
    const word = input.headline.split(" ")[0];
    return make("span.verdict." + (word === "undecided" ? "inconclusive" : "answer"), word);
  }
  const sign = { pass: "✓ ", fail: "✕ ", inconclusive: "? " }[report.verdict];
  const sampled = report.verdict === "pass" && report.coverage === "sampled";
  return make("span.verdict." + report.verdict, sign + report.verdict + (sampled ? " (sampled)" : ""));
}

function assumptions(lead, names) {
  return names.length > 0 && [lead, make("code", names.join(",")), ". ", names.some((name) => UNTRUE.test(name))
    && "Warning: polls-acquire and flags-release are not true of hardware in general. "];
}

function summary(input) {
  const { report } = input;
  const covered = {
    exhaustive: `exhaustive, ${count(report.executions, "execution")}`,
    bounded: "the search was not exhaustive",
    sampled: `a sample of ${count(report.executions, "run")}`,
  }[report.coverage];
  const facts = [input.file !== report.name && input.file, report.size, covered,
    report.verdict === "pass" && !report.condition && `${count(report.assertions, "assertion")} ran`, input.expectation];
  const remarks = [assumptions("Assuming ", report.assumptions),
    ...report.caveats.map((text) => "Caveat: " + text), ...report.notes.map((text) => "Note: " + text),
    ...report.unreached.map((site) => "Never reached, so not checked: " + place(mainFrame(report.sites[site]))),
    input.repeat && ["To repeat the run: ", make("code", input.repeat)]];
  return make("header", make("h1", verdictOf(input), " ", make("span.name", report.name), ": ", input.headline),
    make("p.quiet", facts.filter(Boolean).join(" · ")),
    remarks.filter(Boolean).map((remark) => make("p.quiet", remark)));
}

function findingView(input, finding) {
  const frame = (site) => mainFrame(input.report.sites[site]);
  const marks = [
    ...finding.parties.map((party) => ({ frame: frame(party.site), kind: "party", note: `${party.thread} ${party.did}` })),
    ...finding.links.filter((link) => "site" in link && link.change)
      .map((link) => ({ frame: frame(link.site), kind: "fix", note: "Fix: " + link.change })),
  ];
  const weak = {
    true: "Needs weak memory: it does not happen under sequential consistency. ",
    false: "Fails on any machine: it also happens under sequential consistency. ",
  }[finding.needsWeakMemory];
  return [make("div.finding", make("h2", finding.message),
    make("dl", finding.links.map((link) => [make("dt", "Why"), make("dd", link.problem),
      link.change && [make("dt", "Fix"), make("dd", link.change, "site" in link && [" (", make("code", place(frame(link.site))), ")"])]])),
    make("p.quiet", finding.fixTried === "passed" && "The fix was tried: with it, the check passes. ", weak, assumptions("Passes with --assume ", finding.clearedBy))),
  execution(input, finding.picture, marks)];
}

function refutationView(input, row, outcome) {
  const { axiom, rule, onlyWay, picture } = row.refutation;
  const cycle = picture?.cycle ?? [];
  return [make("div.finding",
    make("h2", row.ptx === "forbidden" ? `PTX forbids ${outcome}: it breaks the axiom ${axiom}` : `Sequential consistency forbids ${outcome}`),
    make("dl", make("dt", "Rule"), make("dd", rule), cycle.length > 0 && [make("dt", "Cycle"),
      make("dd.cycle", cycle.map((edge) => [make("span.number", edge.from + 1), ` ${edge.label} → `]), make("span.number", cycle[0].from + 1))]),
    !onlyWay && make("p.quiet", "Every other choice of writes to read, and of orders for writes and fences, fails too.")),
  execution(input, picture)];
}

/** The table of a litmus test. `offer` makes the button for a view, which may be the one to start with. */
function outcomesView(input, offer) {
  const { condition, model } = input.report;
  const forall = /^\s*forall/i.test(condition.text);
  const rows = condition.table?.rows ?? condition.outcomes.map((outcome) => {
    const asked = outcome.satisfies !== forall;
    return { values: outcome.values, asked, [model]: input.report.coverage === "sampled" ? "seen" : "allowed" };
  });
  const models = condition.table ? ["sc", "ptx"] : [model];
  const witness = (title, picture) => () => [make("div.finding", make("h2", title)), execution(input, picture)];
  const body = rows.map((row) => {
    const outcome = row.values.map((value, at) => `${condition.columns[at]}=${value}`).join(" ") || "this outcome";
    const answers = row.asked && (row[model] === "allowed") === condition.allowed;
    const refuted = row.ptx === "forbidden" ? "ptx" : "sc";
    const status = (name) => make("td." + row[name], { forbidden: "✕ ", unknown: "? " }[row[name]] ?? "✓ ", row[name], " ",
      name === "ptx" && row.picture && offer("witness", witness(`PTX allows ${outcome}. One way to get it:`, row.picture), answers && row[model] === "allowed"),
      name === refuted && row.refutation && offer(name === "ptx" ? row.refutation.axiom : "cycle",
        () => refutationView(input, row, outcome), answers && row[model] === "forbidden"));
    return make("tr" + (row.asked ? ".asked" : ""), row.values.map((value) => make("td.value", value)), models.map(status),
      make("td", row.asked && (forall ? "← breaks the condition" : "← asked about")));
  });
  const names = { sc: "Sequential consistency", ptx: "PTX" };
  return make("section", make("p", make("code", condition.text)),
    table("outcomes", [...condition.columns, ...models.map((name) => names[name]), ""], body),
    condition.table?.omitted > 0 && make("p.quiet", `… and ${condition.table.omitted} more that both forbid.`),
    condition.picture && !rows.some((row) => row.asked && row.picture)
      && make("p", offer("One way to get the outcome", witness("One way to get it:", condition.picture), true)));
}

function inputView(input) {
  const { report } = input;
  if (!report) return [make("h1", verdictOf(input), " ", input.file), make("pre", input.text)];
  const stage = make("div.stage");
  const offers = [];
  function offer(label, view, preferred) {
    const choice = button(label, () => {
      offers.forEach((other) => other.choice.setAttribute("aria-pressed", other.choice === choice));
      fill(stage, view());
      active?.draw();
    });
    offers.push({ choice, preferred });
    return choice;
  }
  const outcomes = report.condition && outcomesView(input, offer);
  const tabs = report.findings.map((finding, at) => offer(
    `${at + 1}. ${KINDS[finding.kind]}${finding.parties.length > 0 ? " at " + place(mainFrame(report.sites[finding.parties[0].site])) : ""}`,
    () => findingView(input, finding), !report.condition || finding.kind === "hang"));
  (offers.find((one) => one.preferred) ?? offers[0])?.choice.click();
  return [summary(input), outcomes, (tabs.length > 1 || (outcomes && tabs.length > 0))
    && make("nav.tabs", outcomes && make("span.quiet", "Findings (a race does not fail a litmus test):"), tabs), stage,
  make("details", make("summary", "The report as text"), make("pre", input.text))];
}

function link(hash, ...label) {
  return Object.assign(make("a", label), { href: hash });
}

function indexView() {
  const results = ["ok", "failed", "refused", "inconclusive", "not checked"];
  const rows = inputs.map((input, at) => make("tr", make("td" + (input.exit ? ".forbidden" : ""), results[input.exit]),
    make("td", link("#" + (at + 1), input.file)), make("td", verdictOf(input)), make("td", input.headline, " ", make("span.quiet", input.expectation))));
  const troubled = (at) => inputs[at].exit !== 0;
  return [make("h1", `${count(inputs.length, "input")}, ${inputs.filter((input) => input.exit === 0).length} ok`),
    table("index", ["Result", "Input", "Verdict", ""],
      [...rows.filter((row, at) => troubled(at)), ...rows.filter((row, at) => !troubled(at))])];
}

function render() {
  const input = inputs.length === 1 ? inputs[0] : inputs[Number(location.hash.slice(1)) - 1];
  active = null;
  document.title = clean(input ? input.report?.name ?? input.file : count(inputs.length, "input")) + " · Fenceline";
  fill(document.getElementById("page"),
    input ? [inputs.length > 1 && make("p", link("#", "← All inputs")), inputView(input)] : indexView());
  active?.draw();
}

addEventListener("hashchange", render);
addEventListener("keydown", (event) => {
  if (!event.altKey && !event.ctrlKey && !event.metaKey && active?.press(event.key)) event.preventDefault();
});
render();
