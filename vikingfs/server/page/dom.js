// Text reaches the page only as text nodes. No file here may parse HTML, or make a link or image from a note.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), guarded(value));
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

export function complain(message) {
  byId("trouble").textContent = message ?? "";
  byId("trouble").hidden = !message;
}

export const guarded = (action) => async (...given) => {
  try {
    await action(...given);
  } catch (error) {
    complain(error.message);
  }
};

export const listen = (id, event, action) => byId(id).addEventListener(event, guarded(action));
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function showPane(name) {
  document.body.dataset.pane = name;
  for (const button of byId("panes").children) button.ariaPressed = button.dataset.pane === name;
}

export const ROOT = "viking://";
export const pathOf = (uri) => uri.slice(ROOT.length);
export const nameOf = (uri) => pathOf(uri).split("/").pop() || ROOT;
export const parentOf = (uri) => ROOT + pathOf(uri).split("/").slice(0, -1).join("/");

// From `top` down to the node itself.
export const lineOf = (uri, top) => (uri === top || uri === ROOT ? [uri] : [...lineOf(parentOf(uri), top), uri]);
