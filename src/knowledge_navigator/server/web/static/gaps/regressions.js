// The questions that must keep being answered rightly.

import { get, post, remove } from "../common/api.js";
import { confirm } from "../common/dialogs.js";
import { h } from "../common/dom.js";
import { count, joined, shortSource } from "../common/format.js";
import { badge, button, empty, iconButton, region, toast } from "../common/widgets.js";

export function regressions() {
  let checks = [];

  async function run(control) {
    control.textContent = "Running…";
    try {
      ({ checks } = await post("api/regressions/run"));
      toast(`${checks.filter((check) => check.passed).length} of ${count(checks.length, "regression")} passed.`);
    } finally {
      control.textContent = "Run them all";
    }
    await list.refresh();
  }

  function entry({ id, status, question }) {
    const check = checks.find((each) => each.id === id);
    const due = question.should_abstain
      ? "Must be refused"
      : question.expected_answer
        ? `Must say “${question.expected_answer}”`
        : "Must be answered";
    const cites =
      question.must_cite_sources.length > 0 && `must cite ${question.must_cite_sources.map(shortSource).join(", ")}`;
    const action = () => remove(`api/regressions/${encodeURIComponent(id)}`);
    const erase = () =>
      confirm({
        title: "Remove this regression?",
        content: h("p", question.query),
        verb: "Remove",
        look: "danger",
        action,
      }).then(list.refresh);
    return h(
      "li",
      h(
        "div.stack.tight",
        h("h2", question.query),
        h("p.muted.small", joined(due, cites)),
        check && !check.passed && h("p.small", check.explanation),
      ),
      check && badge(check.passed ? "Passed" : "Failed", check.passed ? "good" : "bad"),
      badge(status === "enforced" ? "Enforced" : "Pending"),
      iconButton("trash", `Remove: ${question.query}`, erase, { title: "Remove" }),
    );
  }

  const list = region("div", async () => {
    const { regressions: all } = await get("api/regressions");
    if (!all.length)
      return empty("check", "No regressions yet", "Promote a reader's feedback, and its question becomes a test.");
    const lead = h("span.muted.small", "A pending test is enforced from the first time that it passes.");
    return [h("div.row.filters", lead, button("small spacer", "Run them all", run)), h("ul.lines", all.map(entry))];
  });
  return { title: "Regressions", ...list };
}
