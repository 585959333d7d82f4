// Modal questions. The browser's own dialog keeps the focus inside, and gives it back.

import { h } from "./dom.js";
import { button, form, iconButton, toast } from "./widgets.js";

/** Resolves to what `build`'s content passes to its `close`, or to undefined if the dialog is dismissed. */
export function modal(title, build) {
  const dialog = h("dialog.modal", { "aria-label": title });
  let result;
  function close(value) {
    result = value;
    dialog.close();
  }
  dialog.append(
    h("h2", title),
    build(close),
    iconButton("close", "Close", () => close()),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(result);
    });
  });
}

/** Runs `action` once it is confirmed, and stays open if that fails. Resolves to whether it was done. */
export function confirm({ title, content, verb, look = "primary", action }) {
  return modal(title, (close) =>
    form(
      "",
      async () => {
        await action();
        close(true);
      },
      content,
      h(
        "div.row.end",
        button("", "Cancel", () => close(false)),
        h("button.button", { class: look }, verb),
      ),
    ),
  );
}

export async function copy(text, done) {
  try {
    await navigator.clipboard.writeText(text);
    toast(done);
  } catch {
    // Browsers keep the clipboard from a page that is served over plain HTTP from another machine.
    const onfocus = (event) => event.target.select();
    await modal("Copy this", () =>
      h("textarea", { rows: 8, readonly: true, "aria-label": "Text to copy", onfocus }, text),
    );
  }
}
