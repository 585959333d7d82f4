// Rating an answer, correcting it, and disputing a refusal.

import { post } from "../common/api.js";
import { announce, fill, h, icon } from "../common/dom.js";
import { button, field, form, select } from "../common/widgets.js";

const FAULTS = [
  ["wrong", "It is wrong"],
  ["incomplete", "Something is missing"],
];

export function feedback(answer, isDisputable) {
  const panel = h("div.feedback");

  async function give(verdict, correction) {
    await post("api/feedback", { trace_id: answer.trace_id, verdict, correction: correction || null });
    const thanks = verdict === "helpful" ? "Thank you." : "Thank you. The library's editors will see this under Gaps.";
    fill(panel, h("p.thanks", icon("check"), thanks));
    announce(thanks);
  }

  function report(opener) {
    if (panel.querySelector("form")) return panel.querySelector("textarea").focus();
    const fault = !answer.abstained && select(FAULTS);
    const correction = h("textarea", { rows: 3, dir: "auto" });
    function cancel() {
      opener.focus();
      fill(panel);
    }
    fill(
      panel,
      form(
        "card",
        () => give(fault ? fault.value : "false_refusal", correction.value.trim()),
        fault && field("What is the matter?", fault),
        field(fault ? "The right answer, if you know it" : "What do they say, and where? (optional)", correction),
        h("div.row.end", button("", "Cancel", cancel), h("button.button.primary", "Send")),
      ),
    );
    return correction.focus();
  }

  const buttons = answer.abstained
    ? isDisputable && button("quiet small", [icon("flag"), "This is in the documents"], report)
    : [
        button("quiet small", [icon("up"), "Helpful"], () => give("helpful")),
        button("quiet small", [icon("flag"), "Correct it"], report),
      ];
  return { buttons, panel };
}
