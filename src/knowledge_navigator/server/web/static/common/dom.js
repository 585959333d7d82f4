// Elements are built from text nodes. No string is ever parsed as HTML, so a user's or a document's text stays text.

export const constants = JSON.parse(document.getElementById("constants").textContent);

const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";
const nodes = (children) => children.flat(Infinity).filter(isShown);

/** h("a.button.small", {href, onclick}, "Text", [more]). Attributes and children that are null or false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...nodes(children));
  return element;
}

/** Replaces an element's content. If that takes the focus away, it goes to the control of the same name, or stays near. */
export function fill(element, ...children) {
  const nameOf = (control) => control.ariaLabel ?? control.textContent;
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...nodes(children));
  if (focused && focused !== element) {
    const controls = [...element.querySelectorAll(`${focused.localName}:not(:disabled)`)];
    const heir = focused.isConnected ? focused : controls.find((control) => nameOf(control) === nameOf(focused));
    if (!heir) element.tabIndex = -1;
    (heir ?? element).focus({ preventScroll: true });
  }
  return element;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.classList.add("icon");
  svg.ariaHidden = "true";
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

export const isWebAddress = (address) => /^https?:\/\//i.test(address ?? "");

/** Anything but a web address, such as a script, gets no link. */
export function outsideLink(selector, address, ...children) {
  if (!isWebAddress(address)) return h("span", ...children);
  return h(selector, { href: address, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

/** Tells a screen reader, and no one else. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

export function debounced(action, milliseconds = 200) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** News between parts of the page, such as "library" and "conversations" when they change. */
const news = new EventTarget();
export const tell = (topic, detail) => news.dispatchEvent(new CustomEvent(topic, { detail }));
export const listen = (topic, action) => news.addEventListener(topic, ({ detail }) => action(detail));
