// Sources that disagree, side by side.

import { h } from "../common/dom.js";
import { badge } from "../common/widgets.js";
import { openCitation } from "../source/panel.js";
import { describe } from "./citations.js";

function side(says, citation, current) {
  const isCurrent = citation.source === current;
  return h(
    "li.side",
    { class: isCurrent && "current" },
    current && badge(isCurrent ? "Current" : "Not current", isCurrent ? "good" : ""),
    h("p", { dir: "auto" }, says),
    h(
      "button.link.small",
      { type: "button", onclick: (event) => openCitation(citation, event.currentTarget) },
      describe(citation),
    ),
  );
}

export function conflicts({ conflicts: others, citations, claims }) {
  const disputed = new Set(others.map(({ citation }) => citation.index));
  const own = citations.filter(({ index }) => !disputed.has(index));
  const current = others.find((other) => other.current_source)?.current_source;
  const ours = own.find(({ source }) => source === current) ?? own[0];
  const says = ours && (claims.find((claim) => claim.citations.includes(ours.index))?.text ?? ours.snippet);
  const titleOf = (source) =>
    [...citations, ...others.map(({ citation }) => citation)].find((each) => each.source === source)?.title ?? source;
  const reasons = new Set(
    others
      .filter((other) => other.reason)
      .map((other) => `${titleOf(other.current_source)} is current: ${other.reason}.`),
  );
  return h(
    "div.conflict",
    h("h3.label", "The sources disagree"),
    h(
      "ul.sides",
      ours && side(says, ours, current),
      others.map((other) => side(other.says, other.citation, other.current_source)),
    ),
    [...reasons].map((reason) => h("p.muted.small", reason)),
  );
}
