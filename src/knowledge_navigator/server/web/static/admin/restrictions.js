// The folders, documents and sources that only some groups may read.

import { address, get, put, remove } from "../common/api.js";
import { confirm } from "../common/dialogs.js";
import { h, tell } from "../common/dom.js";
import { count, joined } from "../common/format.js";
import { button, field, region } from "../common/widgets.js";
import { confirmHarm, groupsField, line, lines, toolbar } from "./forms.js";

function edit(known) {
  const place = h("input", { required: true, value: known?.location, readonly: Boolean(known) });
  const groups = groupsField(known?.groups ?? [], "A reader must be in one of them. With none, only admins read it.");
  const content = [
    field("Place", place, "A folder, a document or a source's address, such as uploads/hr."),
    groups.element,
  ];
  const action = () => put("api/restrictions", { location: place.value.trim(), groups: groups.value() });
  return confirm({ title: known ? "Change a restriction" : "Restrict a place", content, verb: "Save", action });
}

function lift({ location }) {
  const text = `Every reader may then read ${location}, unless a folder around it or its source restricts it too.`;
  return confirmHarm("Lift this restriction?", text, "Lift", () => remove(address("api/restrictions", { location })));
}

export function restrictions() {
  const changing = (action, place) => async () => {
    if (await action(place)) tell("library");
    await list.refresh();
  };

  function entry(place) {
    const { location, groups, documents } = place;
    const act = (label, action) =>
      button("small", label, changing(action, place), { "aria-label": `${label}: ${location}` });
    const readers = groups.length ? `For ${groups.join(", ")}` : "For admins only";
    return line(location, joined(readers, count(documents, "document")), act("Edit", edit), act("Lift", lift));
  }

  const list = region("div", async () => [
    toolbar("A wiki's own restrictions hold as well, and are not listed.", "Restrict a place", changing(edit)),
    lines((await get("api/restrictions")).restrictions.map(entry), "No place is restricted."),
  ]);
  return { title: "Restrictions", ...list };
}
