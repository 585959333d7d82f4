// Who asked, read and changed what.

import { get } from "../common/api.js";
import { debounced, h } from "../common/dom.js";
import { count, joined, moment, words } from "../common/format.js";
import { badge, folded, paged, select } from "../common/widgets.js";
import { lines } from "./forms.js";

const PAGE = 50;
const KINDS = [
  ["", "All events"],
  ["ask", "Questions"],
  ["read", "Reading"],
  ["change", "Changes"],
  ["sign_in", "Sign-ins"],
];

const shown = (value) => (Array.isArray(value) ? value.join(", ") : `${value}`);

function entry({ at, person, key_id: key, address, action, outcome, details }) {
  const { question, documents = [], trace_id: _, session_id: __, ...rest } = details;
  const facts = Object.entries(rest).map(([name, value]) => `${name}: ${shown(value)}`);
  const listed = () =>
    h(
      "ul.small",
      documents.map((source) => h("li", source)),
    );
  return h(
    "li",
    h(
      "div",
      h("p", h("strong", person), ` · ${address ? words(action) : action}`),
      question && h("p", { dir: "auto" }, `“${question}”`),
      facts.length > 0 && h("p.small", joined(...facts)),
      documents.length === 1 && h("p.small", documents[0]),
      h("p.muted.small", joined(moment(at), address ?? "command line", key && `key ${key}`)),
      documents.length > 1 && folded("details.workings", count(documents.length, "document"), listed),
    ),
    outcome !== "ok" && badge(words(outcome), outcome === "denied" ? "bad" : "warn"),
  );
}

export function audit() {
  const list = paged(PAGE, async ({ offset, limit }) => {
    const filters = { person: person.value.trim(), kind: kind.value };
    const { total, events } = await get("api/audit", { ...filters, offset, limit });
    return { total, content: lines(events.map(entry), "No events.") };
  });
  const label = "A person's whole name";
  const person = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    oninput: debounced(list.restart),
  });
  const kind = select(KINDS, { "aria-label": "Kind", onchange: list.restart });
  return {
    title: "Audit log",
    element: h("div", h("div.row.filters", person, kind), list.element),
    refresh: list.refresh,
  };
}
