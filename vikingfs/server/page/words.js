// URIs, numbers and dates, as the page names them.

export const ROOT = "viking://";
export const pathOf = (uri) => uri.slice(ROOT.length);
export const nameOf = (uri) => pathOf(uri).split("/").pop() || ROOT;
export const parentOf = (uri) => ROOT + pathOf(uri).split("/").slice(0, -1).join("/");
export const childOf = (uri, name) => `${uri}${uri === ROOT ? "" : "/"}${name}`;

// From `top` down to the node itself.
export const lineOf = (uri, top) => (uri === top || uri === ROOT ? [uri] : [...lineOf(parentOf(uri), top), uri]);

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const linesNamed = (first, last) => (first === last ? `line ${first}` : `lines ${first}–${last}`);
export const dayNamed = (day) => (day ? new Date(`${day.slice(0, 10)}T12:00`).toLocaleDateString(undefined, { dateStyle: "medium" }) : "");
export const timeNamed = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const hasWords = (text, typed) => typed.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));

// The server's warnings begin in lower case, and have no full stop.
export const asSentences = (texts) => [...new Set(texts)].map((text) => text.replace(/^(?!viking:)./, (first) => first.toUpperCase()).replace(/\.?$/, ".")).join(" ");
