// Keeps a page that the server has rendered up to date. It makes no markup of its own.
// The types are in JSDoc, and checked strictly, so that `go install` needs no build step.

import { draftsIn, dropDrafts, restoreDrafts, saveDraft } from "./drafts.js";
import { patch } from "./patch.js";

/** oc sends its stamp every 2 s. */
const silenceMS = 6000;
const retryMS = 1000;

const excuses = {
  unsent: "That did not reach oc. What you typed is kept.",
  stopped: "oc is not answering, so this page may be out of date. It reconnects by itself.",
  restarted: "oc has been restarted. Open the address that it printed, and this page goes on too.",
};

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} [excuse] None means that oc answers. */
function setOffline(excuse) {
  const banner = byId("offline");
  if (!excuse && !banner.hidden) setRefusal();
  banner.hidden = !excuse;
  if (excuse && banner.textContent !== excuse) banner.textContent = excuse;
}

/** @param {string} [text] */
function setRefusal(text) {
  byId("refusal").hidden = !text;
  byId("refusal").firstElementChild?.replaceChildren(text ?? "");
}

/** @param {Document} fresh */
function show(fresh) {
  const page = fresh.getElementById("page");
  if (!page) return false;
  const focused = document.activeElement;
  document.title = fresh.title;
  patch(byId("page"), page);
  restoreDrafts();
  if (focused && focused !== document.body && !focused.checkVisibility()) {
    const heirs = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-focus]")]);
    (heirs.find((heir) => heir.checkVisibility()) ?? byId("main")).focus({ preventScroll: true });
  }
  return true;
}

function reveal() {
  for (const element of document.querySelectorAll("[data-reveal]")) element.scrollIntoView({ block: "nearest" });
}

/** @type {AbortController | undefined} */
let loading;
/** The newest stamp that the stream has sent since the last load began. */
let heard = "";

/** Fetches the page at the current address, in place of any fetch that is under way. */
async function load() {
  loading?.abort();
  const mine = new AbortController();
  loading = mine;
  heard = "";
  try {
    const response = await fetch(location.href, { signal: mine.signal });
    const text = await response.text();
    if (show(new DOMParser().parseFromString(text, "text/html"))) {
      if (response.redirected) history.replaceState(null, "", response.url);
      setOffline();
    } else {
      setOffline(response.status === 401 ? excuses.restarted : text);
    }
  } catch {
    if (!mine.signal.aborted) setOffline(excuses.stopped);
  }
  if (loading !== mine) return;
  loading = undefined;
  listen();
  catchUp();
}

function catchUp() {
  if (!loading && heard && heard !== byId("page").dataset.stamp) void load();
}

/** @type {EventSource | undefined} */
let stream;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let watchdog;

/** A hidden tab gives up its connection, since a browser has only six for all of them. */
function listen() {
  const address = new URL(byId("page").dataset.stream ?? "", location.href).href;
  if (stream?.url === address && stream.readyState !== EventSource.CLOSED && !document.hidden) return;
  stream?.close();
  clearTimeout(watchdog);
  heard = "";
  if (document.hidden) return;
  /** @param {number} delay @param {() => void} then */
  const after = (delay, then) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(then, delay);
  };
  const expectBeat = () => after(silenceMS, () => setOffline(excuses.stopped));
  expectBeat();
  stream = new EventSource(address);
  stream.onmessage = (event) => {
    expectBeat();
    if (byId("offline").textContent === excuses.stopped) setOffline();
    heard = event.data;
    catchUp();
  };
  stream.onerror = () => {
    stream?.close();
    after(retryMS, load);
  };
}

/** @param {string} address */
async function go(address) {
  if (new URL(address, location.href).href !== location.href) history.pushState(null, "", address);
  setRefusal();
  const pane = document.querySelector(".pane");
  await load();
  if (!pane?.querySelector("[data-reveal]")) pane?.scrollTo(0, 0);
  reveal();
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
async function submit(form, button) {
  const fields = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
  if (form.method === "get") return go(`${form.action}?${fields}`);
  byId("faults")?.togglePopover(false);
  const draft = "clear" in form.dataset ? form.querySelector("textarea") : null;
  const typed = draft?.value ?? "";
  if (draft) form.reset();
  dropDrafts(form);
  /** @type {{location?: string, problem?: string, hint?: string}} */
  let outcome = { problem: excuses.unsent };
  try {
    outcome = await (await fetch(form.action, { method: "POST", body: fields })).json();
  } catch {
    // The outcome above stands.
  }
  if (outcome.problem) {
    if (draft) draft.value = typed + draft.value;
    draftsIn(form)
      .filter((field) => field.value !== field.defaultValue)
      .forEach(saveDraft);
    return setRefusal([outcome.problem, outcome.hint].filter(Boolean).join("\n"));
  }
  setRefusal();
  await (outcome.location ? go(outcome.location) : load());
  if (draft) byId("conversation")?.scrollTo(0, 0);
}

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLTextAreaElement && target.dataset.draft) saveDraft(target);
});

document.addEventListener("reset", ({ target }) => {
  if (target instanceof HTMLFormElement) dropDrafts(target);
});

document.addEventListener("click", (event) => {
  // The second half of a double click would cancel the next turn too, or answer the next request.
  if (event.target instanceof HTMLButtonElement && event.detail > 1) event.preventDefault();
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (!link || link.target || link.hash || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  void go(link.href);
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target instanceof HTMLFormElement) void submit(event.target, event.submitter);
});

document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (event.key === "Escape") setRefusal();
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  if (field instanceof HTMLTextAreaElement && "enterSends" in field.dataset) {
    event.preventDefault();
    field.form?.requestSubmit();
  }
});

byId("refusal").lastElementChild?.addEventListener("click", () => setRefusal());
document.addEventListener("visibilitychange", listen);
window.addEventListener("popstate", () => void load().then(reveal));
restoreDrafts();
listen();
reveal();
