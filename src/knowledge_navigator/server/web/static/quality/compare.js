// Two runs side by side, on the questions that both asked.

import { get } from "../common/api.js";
import { constants, h } from "../common/dom.js";
import { count, number, words } from "../common/format.js";
import { badge, empty, field, region, select, table } from "../common/widgets.js";
import { figure, runOptions } from "./figures.js";

const SIGNIFICANT = 0.05;
const TONES = { better: "good", worse: "bad", changed: "" };

function finding({ shared, better, worse, p_value: chance }) {
  const lead = `Of ${count(shared, "question")} that both asked, `;
  if (chance === null) return `${lead}none changed.`;
  const reading = chance < SIGNIFICANT ? "That is unlikely to be chance" : "That could be chance";
  return `${lead}${number(better.length)} got better and ${number(worse.length)} got worse. ${reading} (p = ${chance.toFixed(3)}).`;
}

function changes(title, questions) {
  const row = ({ query, before, after }) => [query, constants.outcomes[before], constants.outcomes[after]];
  return questions.length > 0 && [h("h2", title), table(["Question", "Before", "After"], questions.map(row))];
}

function comparison(result) {
  const measured = constants.metrics.filter(
    ({ name }) => (result.metrics[name].before ?? result.metrics[name].after) !== null,
  );
  const row = (metric) => {
    const { before, after, direction } = result.metrics[metric.name];
    return [
      metric.title,
      figure(before, metric),
      figure(after, metric),
      direction !== "same" && badge(words(direction), TONES[direction]),
    ];
  };
  return [
    h("p.finding", finding(result)),
    result.differences.length > 0 &&
      h(
        "ul.bullets.muted",
        { "aria-label": "How the runs differ" },
        result.differences.map((difference) => h("li", difference)),
      ),
    changes("Worse", result.worse),
    changes("Better", result.better),
    h("h2", "Figures"),
    table(["Figure", "#Before", "#After", "#Change"], measured.map(row)),
  ];
}

export function compare() {
  const view = region("div", async () => {
    const { runs } = await get("api/eval/runs");
    if (runs.length < 2)
      return empty("quality", "Nothing to compare yet", "Run the same questions twice, before and after a change.");
    const result = region("div.stack", async () =>
      comparison(await get("api/eval/compare", { before: before.value, after: after.value })),
    );
    const [after, before] = runs
      .slice(0, 2)
      .map((run) => select(runOptions(runs), { onchange: result.refresh }, run.id));
    await result.refresh();
    return [h("div.row.filters", field("Before", before), field("After", after)), result.element];
  });
  return { title: "Compare", ...view };
}
