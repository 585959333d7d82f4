// Solve: a task's findings, the code written from them, and each round's checks and verdict.

import { post } from "../common/api.js";
import { copy } from "../common/dialogs.js";
import { announce, fill, h, icon } from "../common/dom.js";
import { joined, lastHeading, place, words } from "../common/format.js";
import { badge, button, callout, failure, field, folded, heading } from "../common/widgets.js";
import { openDocument } from "../source/panel.js";

const STATUSES = {
  approved: ["Approved", "good"],
  not_approved: ["Not approved", "bad"],
  findings_only: ["Findings only", ""],
  no_findings: ["Nothing found", "warn"],
  refused: ["Refused", "warn"],
};
const code = (text) => h("pre", { tabindex: 0 }, h("code", text));
const restsOn = (citations) => citations.length > 0 && `rests on ${citations.map((index) => `[${index}]`).join("")}`;

function finding(found) {
  const where = joined(found.title, place(found), lastHeading(found));
  const onclick = (event) => openDocument(found.document_id, event.currentTarget, found.page);
  return h(
    "li",
    h("span.badge", found.index),
    h(
      "div.stack.tight",
      h("p.verbatim", { dir: "auto" }, found.text),
      h("p.small", found.document_id === null ? where : h("button.link", { type: "button", onclick }, where)),
    ),
  );
}

function round({ number, model, language, code: text, citations, checks, review }) {
  const [verdict, tone] = review
    ? review.verdict === "APPROVE"
      ? ["Approved", "good"]
      : ["Sent back", "warn"]
    : checks.every((check) => check.passed)
      ? ["Not reviewed", ""]
      : ["Failed a check", "bad"];
  const problems = checks.flatMap((check) => check.problems);
  return h(
    "li",
    h(
      "div.stack.tight",
      h("h3", `Round ${number}`),
      h("p.muted.small", joined(model, language, restsOn(citations))),
      h(
        "div.row",
        checks.map((check) =>
          badge(`${words(check.name)} ${check.passed ? "passed" : "failed"}`, check.passed ? "good" : "bad"),
        ),
      ),
      problems.length > 0 &&
        h(
          "ul.bullets",
          problems.map((problem) => h("li", problem)),
        ),
      review?.feedback && h("blockquote", review.feedback),
      text && folded("details.workings", "Its code", () => code(text)),
    ),
    badge(verdict, tone),
  );
}

function solution(result) {
  const about = joined(result.language, restsOn(result.citations), "it has not been run");
  return [
    h("p", badge(...STATUSES[result.status]), ` ${result.reason}`),
    result.notices.map((notice) => callout("", h("p", notice))),
    result.code && [
      h(
        "div.row",
        h("h2", "Solution"),
        h("span.muted.small", about),
        button("quiet small spacer", [icon("copy"), "Copy"], () => copy(result.code, "Copied.")),
      ),
      code(result.code),
    ],
    result.rounds.length > 0 && h("div", h("h2", "Rounds"), h("ol.lines", result.rounds.map(round))),
    result.findings.length > 0 && h("div", h("h2", "Findings"), h("ol.lines", result.findings.map(finding))),
  ];
}

export function solveView() {
  const task = h("textarea", { rows: 3, required: true, dir: "auto", placeholder: "Write a script that…" });
  const submit = h("button.button.primary", "Solve");
  const result = h("div.stack.solution");
  let running = null;

  async function onsubmit(event) {
    event.preventDefault();
    if (running) return running.abort();
    running = new AbortController();
    submit.textContent = "Stop";
    fill(result, h("p.muted", "Researching, writing and reviewing…"), h("progress", { "aria-label": "Solving" }));
    announce("Solving.");
    try {
      const solved = await post("api/solve", { task: task.value.trim() }, running.signal);
      fill(result, solution(solved));
      return announce(solved.reason);
    } catch (error) {
      return fill(result, running.signal.aborted ? h("p.muted", "Stopped.") : failure(error));
    } finally {
      running = null;
      submit.textContent = "Solve";
    }
  }

  const title = heading(
    "Solve",
    "A task is researched in your documents. With a language model, code is then written, checked and reviewed.",
  );
  const form = h("form.stack", { onsubmit }, field("Task", task), h("div.row.end", submit));
  return { element: h("section.view", h("div.page", title, form, result)), show() {} };
}
