// Files that the library lacks in whole or in part, each with its remedy.

import { address, get, remove } from "../common/api.js";
import { confirm } from "../common/dialogs.js";
import { h, tell } from "../common/dom.js";
import { shortSource, words } from "../common/format.js";
import { badge, empty, iconButton, paged } from "../common/widgets.js";

const PAGE = 50;

async function giveUp(source) {
  const content = h("p", `${shortSource(source)} leaves this list, and any earlier version of it leaves the library.`);
  const action = () => remove(address("api/problems", { source }));
  if (await confirm({ title: "Give up on this file?", content, verb: "Give up", look: "danger", action }))
    tell("library");
}

export const problem = ({ source, status, reason, message, warnings }, ...actions) =>
  h(
    "li",
    h(
      "div",
      h("strong", { title: source }, shortSource(source)),
      [message, ...warnings].filter(Boolean).map((text) => h("p.muted", text)),
    ),
    h("span.row", badge(reason ? words(reason) : "Warning", status === "failed" ? "bad" : "warn"), actions),
  );

export function problems() {
  const entry = (each) =>
    problem(
      each,
      each.reason &&
        iconButton("trash", `Give up on ${shortSource(each.source)}`, () => giveUp(each.source), {
          title: "Give up on it",
        }),
    );
  const list = paged(PAGE, async (page) => {
    const { total, problems: found } = await get("api/problems", page);
    const none = empty(
      "check",
      "No problems",
      "A file that cannot be read, or only in part, is listed here with what to do about it.",
    );
    return { total, content: total ? h("ul.lines", found.map(entry)) : none };
  });
  return { title: "Problems", ...list };
}
