// One question at a time, in front of the page. A failure is shown in it, and what was typed stays.

import { button, byId, make } from "./dom.js";

// `action` gets the field's text. If it gives false, the dialog stays open.
export function ask({ title, about, value, verb, action, isGrave = false, below, onInput }) {
  const dialog = byId("dialog");
  const field = value === undefined ? null : make("textarea", { rows: 2, required: "", "aria-label": title, oninput: () => onInput?.(confirm) }, value);
  const failure = make("p", { class: "failure", role: "alert" });
  const confirm = make("button", { class: isGrave ? "primary grave" : "primary" }, verb);
  let isBusy = false;
  async function submit(event) {
    event.preventDefault();
    if (isBusy) return;
    [isBusy, failure.textContent] = [true, ""];
    try {
      const after = await action(field?.value.trim(), confirm);
      if (after === false) return;
      dialog.close();
      await after?.();
    } catch (error) {
      if (!dialog.open) throw error;
      failure.textContent = error.message;
    } finally {
      isBusy = false;
    }
  }
  const form = make(
    "form",
    { onsubmit: submit, onkeydown: (event) => event.key === "Enter" && event.target === field && !event.isComposing && submit(event) },
    make("h2", { id: "dialog-title" }, title),
    about && make("p", { class: "quiet" }, about),
    field,
    below,
    failure,
    make("div", { class: "choices" }, button("Cancel", () => dialog.close()), confirm),
  );
  dialog.replaceChildren(form);
  dialog.showModal();
  (field ?? confirm).focus();
  field?.setSelectionRange(value.length, value.length);
}
