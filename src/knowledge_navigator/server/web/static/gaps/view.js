// Gaps: what readers asked and did not get, and what was learnt from them.

import { h } from "../common/dom.js";
import { heading, tabs } from "../common/widgets.js";
import { feedback } from "./feedback.js";
import { regressions } from "./regressions.js";
import { workList } from "./worklist.js";

export function gapsView() {
  const parts = tabs("gaps", { list: workList(), feedback: feedback(), regressions: regressions() });
  const title = heading("Gaps", "What people asked and the documents could not answer, the most pressing first.");
  return { element: h("section.view", h("div.page", title, parts.element)), show: parts.show };
}
