// People and programs, with their roles and groups.

import { get, patch, post, remove } from "../common/api.js";
import { confirm } from "../common/dialogs.js";
import { debounced, h, icon } from "../common/dom.js";
import { ago, joined, words } from "../common/format.js";
import { badge, button, field, iconButton, paged } from "../common/widgets.js";
import { confirmHarm, groupsField, line, lines, roleSelect } from "./forms.js";

const PAGE = 50;
const pathOf = (person) => `api/people/${encodeURIComponent(person.name)}`;

function add() {
  const name = h("input", { required: true, maxlength: 200, autocomplete: "off" });
  const [role, groups] = [roleSelect("reader"), groupsField([], "They decide which restricted documents are shown.")];
  const content = [
    field("Name", name, "The email address that they sign in with, or a program's name."),
    field("Role", role),
    groups.element,
  ];
  const action = () => post("api/people", { name: name.value, role: role.value, groups: groups.value() });
  return confirm({ title: "Add a person", content, verb: "Add", action });
}

function edit(person) {
  const role = person.role ? roleSelect(person.role) : roleSelect("", ["", "As the provider says"]);
  const groups = groupsField(person.groups, "Those from the provider count as well.");
  const action = () => patch(pathOf(person), { role: role.value || null, groups: groups.value() });
  return confirm({ title: person.name, content: [field("Role", role), groups.element], verb: "Save", action });
}

function erase(person) {
  const back = person.provider_role ? " The provider's groups will admit them again: disable them instead." : "";
  const text = `The keys of ${person.name} are revoked, and their conversations erased.${back}`;
  return confirmHarm("Remove this person?", text, "Remove", () => remove(pathOf(person)));
}

export function people() {
  const andRefresh = (action) => () => action().then(list.refresh);

  function entry(person) {
    const { name, role, groups, disabled, signed_in_at: signedIn } = person;
    const vouched = [person.provider_role, ...person.provider_groups].filter(Boolean);
    const detail = joined(
      groups.length ? `In ${groups.join(", ")}` : !vouched.length && "In no group",
      vouched.length > 0 && `From the provider: ${vouched.join(", ")}`,
      signedIn && `signed in ${ago(signedIn)}`,
    );
    const act = (label, action) => button("small", label, andRefresh(action), { "aria-label": `${label}: ${name}` });
    return line(
      name,
      detail,
      disabled ? badge("Disabled", "bad") : badge(words(role ?? person.provider_role ?? "no role")),
      act("Edit", () => edit(person)),
      act(disabled ? "Enable" : "Disable", () => patch(pathOf(person), { disabled: !disabled })),
      iconButton("trash", `Remove: ${name}`, andRefresh(erase.bind(null, person)), { title: "Remove" }),
    );
  }

  const list = paged(PAGE, async ({ offset, limit }) => {
    const wanted = search.value.trim().toLowerCase();
    const matches = (person) =>
      [person.name, ...person.groups, ...person.provider_groups].some((text) => text.toLowerCase().includes(wanted));
    const found = (await get("api/people")).people.filter(matches);
    const none = wanted ? "Nobody matches." : "Nobody has been added, or has signed in at a provider.";
    return { total: found.length, content: lines(found.slice(offset, offset + limit).map(entry), none) };
  });
  const label = "Filter by name or group";
  const search = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    oninput: debounced(list.restart),
  });
  const tools = h("div.row.filters", search, button("small spacer", [icon("plus"), "Add a person"], andRefresh(add)));
  return { title: "People", element: h("div", tools, list.element), refresh: list.refresh };
}
