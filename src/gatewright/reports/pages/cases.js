// The list of cases. Rows are made a page at a time, and a case's trials only when it is opened.
const PAGE = 100;
const SIGNALS = { execution_ok: "execution", state_ok: "state", claim_ok: "claim", evidence_complete: "evidence" };
const cases = JSON.parse(byId("data").textContent);
let most = PAGE;

// A judge that settles claims files its answers under "CLAUSE: …", one for each message.
function reasonsFor(clause, trial) {
  const own = Object.entries(trial.reasons || {}).filter(([key]) => key === clause || key.startsWith(`${clause}: `));
  return Object.assign({}, ...own.map(([, reasons]) => reasons));
}

function findingView(finding, reasons) {
  const parts = Object.entries(finding.parts || {}).map(([name, status]) => badge(status, `${SIGNALS[name] ?? name}: ${status.replace("_", " ")}`));
  return h(
    "div",
    { class: "small" },
    h("p", {}, badge(finding.status), " ", h("b", {}, finding.clause), " ", finding.message, " ", h("code", { class: "soft" }, finding.evidence)),
    parts.length ? h("p", { class: "row" }, parts) : null,
    Object.entries(reasons || {}).map(([name, reason]) => h("p", { class: "soft" }, `${name}: ${reason}`)),
  );
}

function trialView(trial, open) {
  return h(
    "details",
    { open },
    h("summary", {}, trial.label, " ", badge(trial.outcome)),
    trial.messages ? timeline(trial.messages, trial.findings) : h("p", { class: "soft small" }, `Tools: ${trial.tools.join(" → ") || "none"}. The conversation is not in this report.`),
    trial.error ? h("p", { class: "small" }, badge("error"), " ", trial.error) : null,
    trial.findings.map((finding) => findingView(finding, reasonsFor(finding.clause, trial))),
  );
}

function sideView(name, trials) {
  const first = Math.max(0, trials.findIndex((trial) => trial.outcome !== "passed"));
  return h("div", {}, h("h3", {}, name), trials.map((trial, n) => trialView(trial, n === first)));
}

function caseView(item) {
  const fill = (event) => {
    const sides = ["baseline", "candidate"].filter((side) => item[side]).map((side) => sideView(side, item[side]));
    event.target.append(h("div", { class: "columns" }, sides));
    event.target.removeEventListener("toggle", fill);
  };
  const summary = h("summary", {}, badge(item.kind), h("b", {}, item.id), item.must_pass && h("span", { class: "small" }, "must pass"),
    h("span", { class: "soft" }, item.about), h("code", { class: "soft" }, item.clauses.join(" ")));
  return h("details", { class: "case", ontoggle: fill }, summary);
}

function draw() {
  const [words, kind, clause] = ["search", "kind", "clause"].map((id) => byId(id).value);
  const matching = cases.filter((item) => (!kind || item.kind === kind) && (!clause || item.clauses.includes(clause))
    && (!words || (item.text ??= JSON.stringify(item).toLowerCase()).includes(words.toLowerCase())));
  byId("cases").replaceChildren(...matching.slice(0, most).map(caseView));
  byId("count").textContent = `${matching.length.toLocaleString()} of ${cases.length.toLocaleString()}`;
  byId("more").hidden = matching.length <= most;
}

for (const id of ["search", "kind", "clause"]) byId(id).addEventListener("input", () => { most = PAGE; draw(); });
byId("more").addEventListener("click", () => { most += PAGE; draw(); });
draw();
