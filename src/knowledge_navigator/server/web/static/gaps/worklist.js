// The ranked list of gaps.

import { address, get, post } from "../common/api.js";
import { h, icon } from "../common/dom.js";
import { ago, count, joined, number, shortSource, words } from "../common/format.js";
import { badge, button, empty, paged, select, toast } from "../common/widgets.js";
import { openDocument } from "../source/panel.js";

const PAGE = 25;
const NONE = {
  open: ["No open gaps", "When a question is refused, or an answer is reported, it appears here."],
  dismissed: ["Nothing is dismissed", "Dismiss a gap that the documents are not meant to fill."],
  closed: ["Nothing is closed yet", "A gap closes by itself when a new document answers it."],
};
/** The server's advice for these names a command. Here there is a view for it. */
const ADVICE = {
  conflict: () => [
    "Documents disagree; correct one, or mark it as superseded in the ",
    h("a", { href: "#/library" }, "Library"),
    ".",
  ],
  unreadable: () => [
    "A file that may hold the answer could not be read; ",
    h("a", { href: "#/library/problems" }, "Problems"),
    " says why.",
  ],
};

const documentLink = (label, { document_id: id, title }) =>
  h(
    "p.small",
    `${label}: `,
    h("button.link", { type: "button", onclick: (event) => openDocument(id, event.currentTarget) }, title),
  );

function entry(gap, refresh) {
  const verb = { open: "dismiss", dismissed: "restore" }[gap.status];
  async function act() {
    await post(`api/gaps/${gap.id}/${verb}`);
    toast(verb === "dismiss" ? "Dismissed. It can be restored from the dismissed gaps." : "Restored.");
    await refresh();
  }
  const advice = ADVICE[gap.diagnosis]?.() ?? gap.advice;
  return h(
    "li.gap",
    h("span.tally", h("strong", number(gap.count)), h("small.muted", gap.count === 1 ? "time" : "times")),
    h(
      "div.stack.tight",
      h("h2", { dir: "auto" }, gap.question),
      gap.examples.length > 1 &&
        h(
          "ul.bullets.muted.small",
          { "aria-label": "Also asked as" },
          gap.examples.slice(1).map((example) => h("li", example)),
        ),
      gap.closed_by
        ? documentLink("Answered by", gap.closed_by)
        : h("p", badge(words(gap.diagnosis), "warn"), " ", advice),
      gap.unreadable_source && h("p.small", `File: ${shortSource(gap.unreadable_source)}`),
      !gap.closed_by && gap.nearest_document && documentLink("Nearest document", gap.nearest_document),
      h("p.muted.small", joined(count(gap.askers, "person", "people"), `last asked ${ago(gap.last_asked_at)}`)),
    ),
    verb && button("small", words(verb), act, { "aria-label": `${words(verb)}: ${gap.question}` }),
  );
}

export function workList() {
  const list = paged(PAGE, async (page) => {
    const { total, questions, not_sure: unsure, gaps } = await get("api/gaps", { status: status.value, ...page });
    summary.textContent = total
      ? joined(`${count(total, "gap")} from ${count(questions, "question")}`, unsure > 0 && `${number(unsure)} not sure`)
      : "";
    const [doubtful, real] = [true, false].map((is) => gaps.filter((gap) => (gap.diagnosis === "not_sure") === is));
    const lines = (some) =>
      some.length > 0 &&
      h(
        "ol.lines",
        some.map((gap) => entry(gap, list.refresh)),
      );
    for (const [format, link] of Object.entries(exports))
      link.href = address("api/gaps/export", { format, status: status.value });
    return {
      total,
      content: total
        ? [lines(real), doubtful.length > 0 && h("p.label", "Not sure: the documents may answer these"), lines(doubtful)]
        : empty("check", ...NONE[status.value]),
    };
  });
  const status = select(
    Object.keys(NONE).map((name) => [name, words(name)]),
    { "aria-label": "Which gaps", onchange: list.restart },
  );
  const summary = h("span.muted.small");
  const download = (name) =>
    h("a.button.quiet.small", { download: true, "aria-label": `Export as ${name}` }, icon("download"), name);
  const exports = { csv: download("CSV"), markdown: download("Markdown") };
  const tools = h("div.row.filters", status, summary, h("span.row.spacer", Object.values(exports)));
  return { title: "Work list", element: h("div", tools, list.element), refresh: list.refresh };
}
