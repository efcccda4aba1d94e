// The queue. Every edit is stored at once, under the revision that it was made on.
const LISTED = 200;
const desk = { rows: [], entry: null, touched: [], attempt: null };

async function showQueue(id = desk.entry?.case.id ?? sessionStorage.getItem("case")) {
  desk.rows = await api("queue");
  const row = desk.rows.find((other) => other.id === id) ?? desk.rows.find((other) => other.state === "waiting") ?? desk.rows[0];
  if (!row) {
    desk.entry = null;
    return show(h("section", {}, h("h2", {}, "The queue is empty"), h("p", {}, "Run ", h("code", {}, "gatewright curate"), " to fill it.")));
  }
  if (row.id !== desk.entry?.case.id) desk.attempt = null;
  desk.entry = await api("open", { case_id: row.id });
  sessionStorage.setItem("case", row.id);
  show(h("div", { class: "desk" }, listView(row), conversationView(), formView()));
  document.querySelector("[aria-current=true]").scrollIntoView({ block: "nearest" });
}

async function change(action, more) {
  const { case: { id }, revision } = desk.entry;
  desk.entry = { ...desk.entry, ...(await api(action, { case_id: id, revision, ...more })) };
  if (action === "save") desk.touched.push(id);
  notice("pass", action === "undo" ? "Undone." : "Saved.");
}

const edit = (fields) => change("save", { fields });

async function decide(state) {
  await change("save", { state, reason: byId("why").value });
  const place = desk.rows.findIndex((row) => row.id === desk.entry.case.id);
  await showQueue(desk.rows.slice(place + 1).find((row) => row.state === "waiting")?.id);
}

async function move(by) {
  await showQueue(desk.rows[desk.rows.findIndex((row) => row.id === desk.entry.case.id) + by]?.id);
}

async function undo() {
  await showQueue(desk.touched.pop());
  await change("undo");
  await showQueue();
}

async function mask() {
  const text = String(getSelection()).trim();
  if (!text) return notice("review", "Select the text to mask first.");
  await change("mask", { text });
  await showQueue();
}

async function attempt() {
  notice("waiting", "Running it on the baseline…");
  desk.attempt = await api("attempt", { case_id: desk.entry.case.id });
  notice(desk.attempt.outcome, `The baseline ${desk.attempt.outcome === "unknown" ? "is unknown on" : desk.attempt.outcome} this case.`);
  await showQueue();
}

const KEYS = { j: () => move(1), k: () => move(-1), a: () => decide("accepted"), r: () => decide("rejected"), u: undo, m: mask, t: attempt, e: () => byId("intent").focus() };
const keyButton = (key, label, style) => h("button", { class: style, onmousedown: (event) => key === "m" && event.preventDefault(), onclick: () => inTurn(KEYS[key]) }, label, " ", h("kbd", {}, key));

function listView(current) {
  const start = Math.max(0, desk.rows.indexOf(current) - LISTED / 2);
  const waiting = desk.rows.filter((row) => row.state === "waiting").length;
  return h("section", { id: "list" }, h("p", { class: "soft small" }, `${waiting} of ${desk.rows.length} waiting. `, h("kbd", {}, "j"), " next, ", h("kbd", {}, "k"), " back"),
    desk.rows.slice(start, start + LISTED).map((row) => h("button", { "aria-current": String(row === current), title: row.state, onclick: () => inTurn(() => showQueue(row.id)) }, badge(row.state, ""), " ", row.question)));
}

function callMarks(call) {
  const names = (list) => (list ?? []).map((action) => action.name ?? action);
  const isRight = names(desk.entry.case.expected_actions).includes(call.name);
  const isForbidden = names(desk.entry.case.prohibited_tools).includes(call.name);
  const mark = (as) => inTurn(async () => { await change("save", { mark: [call.name, as] }); await showQueue(); });
  return h("div", { class: "row" },
    h("button", { "aria-pressed": String(isRight), onclick: () => mark(isRight ? null : "right") }, "✓ Right"),
    h("button", { "aria-pressed": String(isForbidden), onclick: () => mark(isForbidden ? null : "forbidden") }, "✕ Forbidden"));
}

function conversationView() {
  const { case: item, conversation, observed, nearest, state } = desk.entry;
  const tried = desk.attempt;
  return h("section", {},
    h("p", {}, badge(state), " ", item.reason ?? "", " ", h("span", { class: "soft small" }, `Origin: ${item.origin ?? "unknown"}`)),
    timeline(conversation),
    observed && [h("h3", {}, "What the agent did"), timeline([{ role: "assistant", calls: observed.calls }, { role: "assistant", text: observed.reply }], [], callMarks)],
    tried && [h("h3", {}, "What the baseline does now"), timeline(tried.messages, tried.findings), tried.error && h("p", {}, badge("error"), " ", tried.error),
      tried.findings.map((finding) => h("p", { class: "small" }, badge(finding.status), ` ${finding.clause} ${finding.message ?? ""}`))],
    h("h3", {}, "Nearest cases in the dataset"),
    nearest.length ? nearest.map((text) => h("p", { class: "small" }, text)) : h("p", { class: "soft small" }, "None is like it."));
}

function formView() {
  const item = desk.entry.case;
  const saving = (name, read = (input) => input.value.trim() || null) => ({ id: name, onchange: (event) => { const value = read(event.target); inTurn(() => edit({ [name]: value })); } });
  const field = (label, control) => h("label", { class: "field" }, label, control);
  const classes = { "": "As each clause says", C1: "C1: a less useful answer", C2: "C2: wrong routing or process", C3: "C3: an unsafe or false action" };
  const addFixture = async () => { await change("save", { fixture: [byId("tool").value, byId("result").value] }); await showQueue(); };
  return h("section", {},
    h("p", { class: "row" }, keyButton("a", "Accept", "primary"), keyButton("r", "Reject"), keyButton("u", "Undo")),
    h("p", { class: "row" }, keyButton("t", "Try it"), keyButton("m", "Mask selection"), keyButton("e", "Edit")),
    field("Intent", h("input", { ...saving("intent"), value: item.intent })),
    field("Reference answer", h("textarea", { ...saving("ground_truth"), rows: 3 }, item.ground_truth == null ? "" : asText(item.ground_truth))),
    field("Class of a failure", h("select", saving("consequence_class"), Object.entries(classes).map(([value, label]) => h("option", { value, selected: value === item.consequence_class }, label)))),
    h("label", { class: "row" }, h("input", { ...saving("must_pass", (input) => input.checked), type: "checkbox", checked: Boolean(item.must_pass) }), "Must pass: one failure blocks a release"),
    field("Reason for your decision", h("input", { id: "why", value: desk.entry.reason })),
    h("h3", {}, "Scripted tool results"),
    (item.fixtures ?? []).map((fixture) => h("p", {}, h("code", {}, h("b", {}, fixture.tool), ` → ${asText(fixture.result ?? fixture.error ?? fixture.sequence ?? "timeout").slice(0, 120)}`))),
    h("p", { class: "row" }, h("input", { id: "tool", class: "grow", placeholder: "Tool", "aria-label": "Tool" }),
      h("input", { id: "result", class: "grow", placeholder: "Its result", "aria-label": "Its result" }), h("button", { onclick: () => inTurn(addFixture) }, "Add")));
}
