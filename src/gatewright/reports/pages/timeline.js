// Builds the page's elements. Every value becomes a text node, never markup.
function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes || {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const byId = (id) => document.getElementById(id);
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const badge = (status, label) => h("span", { class: `badge ${status}` }, label ?? status.replace("_", " "));

function timeline(messages, findings = [], extra = () => null) {
  return messages.map((message) => [
    message.text && message.role !== "system"
      ? h("div", { class: `said ${message.role}` }, h("b", {}, message.role === "user" ? "User" : "Agent"), message.text)
      : null,
    (message.calls || []).map((call) => callView(call, findings, extra(call))),
  ]);
}

function callView(call, findings, extra) {
  const about = findings.filter((f) => f.status !== "pass" && f.tool === call.name && f.step === (call.step || 0));
  const named = about.flatMap((f) => [...`${f.evidence} ${f.message}`.matchAll(/args\.(\w+)|`(\w+)` is/g)]);
  const marked = new Set(named.map((match) => match[1] || match[2]));
  const args = call.args && typeof call.args === "object" ? Object.entries(call.args) : null;
  const shown = args?.map(([key, value], n) => [n ? ", " : "", h(marked.has(key) ? "mark" : "span", {}, `${key}: ${JSON.stringify(value)}`)]);
  return h(
    "div",
    { class: `call ${about.length ? "offending" : ""}` },
    h("code", {}, h("b", {}, call.name), "(", shown ?? asText(call.args ?? "not recorded"), ")"),
    h("pre", { class: "soft" }, call.error ? `failed: ${call.error}` : `→ ${asText(call.result ?? "no result")}`),
    extra,
  );
}
