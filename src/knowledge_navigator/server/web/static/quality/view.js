// Quality: how often the answers are right.

import { h } from "../common/dom.js";
import { button, heading, tabs } from "../common/widgets.js";
import { compare } from "./compare.js";
import { launcher as makeLauncher } from "./launch.js";
import { runs as makeRuns } from "./run.js";

export function qualityView() {
  const [launcher, comparison] = [makeLauncher(finished), compare()];
  const runs = makeRuns(() => button("", "Run the first one", launcher.start));
  const parts = tabs("quality", { runs, compare: comparison });
  function finished(id) {
    runs.choose(id);
    if (!comparison.element.hidden) comparison.refresh();
  }
  const title = heading(
    "Quality",
    "How often the answers are right, measured on questions with known answers.",
    button("primary", "Run an evaluation", launcher.start),
  );
  return {
    element: h("section.view", h("div.page", title, launcher.element, parts.element)),
    show(part) {
      parts.show(part);
      launcher.resume();
    },
  };
}
