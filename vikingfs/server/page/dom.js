// Text reaches the page only as text nodes. No file here may parse HTML.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), guarded(value));
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

export const button = (label, onclick, properties = {}) => make("button", { type: "button", onclick, ...properties }, label);
export const nothing = (text) => make("p", { class: "quiet pad" }, text);

const FOCUSABLE = "a, button, input, summary";

// What names an element from one drawing to the next: its own words, within the nearest thing that has a key.
const identityOf = (element) => `${element.closest("[data-key]")?.dataset.key} ${element.tagName} ${element.firstChild?.textContent}`;

// Draws anew, and keeps the focus, the scrolling, and what was unfolded.
export function fill(container, ...children) {
  const [top, active] = [container.scrollTop, document.activeElement];
  const focused = container.contains(active) && active !== container && identityOf(active);
  const unfolded = new Set([...container.querySelectorAll("details[open] > summary")].map(identityOf));
  container.replaceChildren(make("div", { class: "contents" }, ...children));
  for (const summary of container.querySelectorAll("summary")) summary.parentElement.open ||= unfolded.has(identityOf(summary));
  if (focused) ([...container.querySelectorAll(FOCUSABLE)].find((each) => identityOf(each) === focused) ?? container).focus({ preventScroll: true });
  container.scrollTop = top;
}

const shownOf = new Map();

// A long list, a page at a time, with a button that says how many more there are.
export function paged(key, items, draw, page = 200) {
  const list = make("ul", { "data-key": key });
  const extend = (count) => {
    const drawn = list.children.length;
    shownOf.set(key, count);
    for (const item of items.slice(drawn, count)) list.append(make("li", {}, draw(item)));
    more.textContent = `Show more (${(items.length - list.children.length).toLocaleString("en")} left)`;
    more.hidden = count >= items.length;
    return list.children[drawn];
  };
  const more = button("", () => extend(list.children.length + page).querySelector(FOCUSABLE)?.focus(), { class: "wide" });
  extend(shownOf.get(key) ?? page);
  return [list, more];
}

export function tell(message, { isTrouble = false, undo } = {}) {
  const [box, close] = [byId("notice"), () => (byId("notice").hidden = true)];
  box.className = isTrouble ? "trouble" : "";
  box.replaceChildren(
    make("span", {}, message),
    undo ? button("Undo", () => (close(), undo()), { id: "undo", title: "Undo (u)" }) : "",
    button("×", close, { "aria-label": "Close" }),
  );
  box.hidden = !message;
}

export const guarded = (action) => async (...given) => {
  try {
    await action(...given);
  } catch (error) {
    tell(error.message, { isTrouble: true });
    if (error.status === undefined) throw error;
  }
};

export const listen = (id, event, action) => byId(id).addEventListener(event, guarded(action));
