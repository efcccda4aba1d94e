// The other tabs, and what all share.
let turn = Promise.resolve();

// Actions run one after another, so that a quick hand never acts on a revision that is about to change.
function inTurn(action) {
  turn = turn.then(action).catch((error) => notice("fail", error.message));
}

async function api(action, values = {}) {
  const response = await fetch(`/api/${action}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const show = (...children) => byId("view").replaceChildren(...children);
const notice = (status, text) => byId("notice").replaceChildren(badge(status, ""), " ", text);

async function showChange() {
  const next = await api("change");
  const publish = async () => {
    const made = await api("publish", { note: byId("note").value });
    await showChange();
    notice(made.warnings.length ? "review" : "pass", [`Published version ${made.version}, with ${made.rows} cases.`, ...made.warnings].join(" "));
  };
  show(h("section", {}, h("h2", {}, `Version ${next.version}`),
    next.lines.length ? next.lines.map((line) => h("p", {}, line)) : h("p", { class: "soft" }, "No case has been accepted yet."),
    h("p", { class: "row" }, h("input", { id: "note", class: "grow", placeholder: "What this version adds", "aria-label": "Note" }),
      h("button", { class: "primary", disabled: !next.lines.length, onclick: () => inTurn(publish) }, `Publish version ${next.version}`))));
}

async function showLabels() {
  const item = await api("unlabelled");
  if (!item) return show(h("section", {}, h("h2", {}, "Nothing to label"), h("p", {}, "Every verdict of the latest judged decision has a label, or there is none. ", h("code", {}, "gatewright calibrate"), " uses the labels.")));
  const label = (passes) => inTurn(async () => { await api("label", { decision: item.decision, subject: item.subject, passes }); await showLabels(); });
  show(h("div", { class: "columns" }, h("section", {}, timeline(item.messages)),
    h("section", {}, h("h2", {}, `Does this run meet ${item.subject[0]}?`), item.asks.map((text) => h("p", {}, text)),
      item.reference && h("p", {}, h("b", {}, "Reference answer: "), asText(item.reference)),
      h("p", { class: "soft small" }, `The judge's verdict is hidden, so that it cannot sway you. ${item.left} left.`),
      h("p", { class: "row" }, h("button", { id: "key-p", onclick: () => label(true) }, "✓ It passes ", h("kbd", {}, "p")), h("button", { id: "key-f", onclick: () => label(false) }, "✕ It fails ", h("kbd", {}, "f"))))));
}

async function showReviews() {
  const reviews = (await api("reviews")).map((review) => {
    const reason = h("input", { class: "grow", placeholder: "Your reason", "aria-label": "Your reason" });
    const answer = (approved) => inTurn(async () => {
      const [, path] = await api("signoff", { decision: review.id, reason: reason.value, approved });
      await showReviews();
      notice("pass", `Recorded. Commit ${path} to share it.`);
    });
    return h("section", {}, h("h2", {}, badge("REVIEW"), ` ${review.headline}`), h("p", { class: "soft small" }, review.id), review.reasons.map((text) => h("p", {}, text)),
      h("p", { class: "row" }, reason, h("button", { class: "primary", onclick: () => answer(true) }, "Approve"), h("button", { onclick: () => answer(false) }, "Refuse")));
  });
  show(...(reviews.length ? reviews : [h("section", {}, h("h2", {}, "No decision awaits a sign-off"))]));
}

const TABS = { queue: ["Queue", showQueue], publish: ["Publish", showChange], labels: ["Label verdicts", showLabels], signoff: ["Sign off", showReviews] };
const currentTab = () => (Object.hasOwn(TABS, location.hash.slice(1)) ? location.hash.slice(1) : "queue");

function openTab() {
  byId("notice").replaceChildren();
  byId("tabs").replaceChildren(...Object.entries(TABS).map(([name, [label]]) => h("button", { "aria-pressed": String(name === currentTab()), onclick: () => (location.hash = name) }, label)));
  inTurn(() => TABS[currentTab()][1]());
}

addEventListener("hashchange", openTab);
addEventListener("beforeunload", () => document.activeElement.blur());
addEventListener("keydown", (event) => {
  if (event.key === "Escape") return document.activeElement.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=checkbox]), textarea, select")) return;
  if (currentTab() === "queue" && desk.entry && Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    inTurn(KEYS[event.key]);
  }
  byId(`key-${event.key}`)?.click();
});
openTab();
