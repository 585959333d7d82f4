// Whom the files that are added next are for.

import { get } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { select } from "../common/widgets.js";
import { may, whoAmI } from "../shell/access.js";

/** An editor chooses among their own groups, and an admin among all that are known. */
async function knownGroups() {
  if (!may("admin")) return whoAmI().groups;
  const listed = async (name) => (await get(`api/${name}`).catch(() => ({})))[name] ?? [];
  const holders = (await Promise.all(["people", "restrictions"].map(listed))).flat();
  return holders.flatMap((each) => [...each.groups, ...(each.provider_groups ?? [])]).sort();
}

export function audience() {
  const choice = select([["", "Every reader"]]);
  const element = h("label.row.small", { hidden: true }, h("span.muted", "New files are for"), choice);
  async function refresh() {
    const [groups, chosen] = [await knownGroups(), choice.value];
    const options = [...new Set([...groups, chosen])].filter(Boolean);
    fill(
      choice,
      choice.firstChild,
      options.map((group) => h("option", { value: group }, group)),
    );
    choice.value = chosen;
    element.hidden = !options.length;
  }
  return { element, refresh, group: () => choice.value };
}
