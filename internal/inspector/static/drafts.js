// What is typed in a text area outlasts a change of page, of session and of oc.

/** @param {ParentNode} within */
export const draftsIn = (within) =>
  /** @type {HTMLTextAreaElement[]} */ ([...within.querySelectorAll("textarea[data-draft]")]);

/**
 * Keeps what is typed for as long as the tab lives, with the length of the text that it began as.
 * @param {HTMLTextAreaElement} field
 */
export function saveDraft(field) {
  const key = field.dataset.draft ?? "";
  const { began = field.defaultValue.length } = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  try {
    sessionStorage.setItem(key, JSON.stringify({ text: field.value, began }));
  } catch {
    sessionStorage.removeItem(key); // too long to keep, and an older one must not come back
  }
}

/** @param {HTMLFormElement} form */
export function dropDrafts(form) {
  for (const field of draftsIn(form)) {
    sessionStorage.removeItem(field.dataset.draft ?? "");
    field.removeAttribute("data-outdated");
  }
}

export function restoreDrafts() {
  for (const field of draftsIn(document)) {
    const draft = JSON.parse(sessionStorage.getItem(field.dataset.draft ?? "") ?? "null");
    if (!draft) continue;
    if (field.value !== draft.text) field.value = draft.text;
    field.toggleAttribute("data-outdated", draft.began !== field.defaultValue.length);
  }
}
