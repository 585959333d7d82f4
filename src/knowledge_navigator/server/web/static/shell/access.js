// Signing in. The key goes to the server once, which answers with a cookie that no script can read.

import { get, post, whenSignedOut } from "../common/api.js";
import { h, pause } from "../common/dom.js";
import { field, form } from "../common/widgets.js";

const RETRY_MS = 2000;
let me = null;
let signingIn = null;

export const may = (permission) => me.permissions.includes(permission);

function askForKey() {
  const key = h("input", { type: "password", required: true, autocomplete: "off" });
  const { promise, resolve } = Promise.withResolvers();
  async function submit() {
    const before = me;
    me = await post("api/sign-in", { key: key.value.trim() });
    if (before.signed_in && (before.user !== me.user || `${before.permissions}` !== `${me.permissions}`)) {
      location.reload(); // what is on the page is someone else's
      return;
    }
    dialog.remove();
    resolve();
  }
  const dialog = h(
    "dialog.modal.sign-in",
    { "aria-label": "Sign in", onclose: () => dialog.isConnected && dialog.showModal() },
    h("img", { src: import.meta.resolve("../logo.svg"), alt: "", width: 40, height: 40 }),
    h("h1", "Knowledge Navigator"),
    h(
      "p.muted",
      me.signed_in
        ? "Your sign-in has ended. Enter your key to go on."
        : "This library needs a key. Its owner can give you one.",
    ),
    form("", submit, field("Key", key), h("button.button.primary", "Sign in")),
  );
  document.body.append(dialog);
  dialog.showModal();
  return promise;
}

function signIn() {
  signingIn ??= askForKey().finally(() => (signingIn = null));
  return signingIn;
}

/** Returns once the reader may use the page, and hides what they may not. */
export async function admit() {
  whenSignedOut(signIn);
  while (!(me = await get("api/me").catch(() => null))) await pause(RETRY_MS);
  if (me.key_required && !me.signed_in) await signIn();
  for (const element of document.querySelectorAll("[data-needs]")) element.hidden = !may(element.dataset.needs);
  document.getElementById("sign-out").hidden = !me.key_required;
}

export async function signOut() {
  await post("api/sign-out");
  sessionStorage.clear();
  location.replace(location.pathname);
}
