// biome-ignore-all lint/performance/useDomNodeTextContent: only the text that a person sees counts
// What browser.go runs inside a page. It calls the functions in this list.
void [see, aim, hit, enter, textOf, audit];

/** Resolves to the first value of `find` that is truthy. It looks at once after each change of the page. */
function until(find, what) {
  return new Promise((resolve, reject) => {
    const end = (settle, value) => {
      observer.disconnect();
      clearInterval(poll);
      clearTimeout(giveUp);
      settle(value);
    };
    const look = () => {
      const found = find();
      if (found) end(resolve, found);
    };
    const observer = new MutationObserver(look);
    const poll = setInterval(look, 100);
    const giveUp = setTimeout(
      () => end(reject, new Error(`${what}, in:\n${document.body.innerText.slice(0, 6000)}`)),
      120000,
    );
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    look();
  });
}

function visible(selector) {
  return [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
}

function squeezed(text) {
  return text.replace(/\s+/g, " ").trim();
}

async function see(selector, text, wanted) {
  const shown = () => visible(selector).some((element) => squeezed(element.innerText).includes(text));
  await until(() => shown() === wanted, `${selector} ${wanted ? "never showed" : "kept showing"} "${text}"`);
}

async function aim(name) {
  const find = () => {
    const like = visible("a, button:enabled, summary, label").filter((it) => squeezed(it.innerText).startsWith(name));
    return like.find((it) => squeezed(it.innerText) === name) ?? like.at(-1);
  };
  const target = await until(find, `nothing is called "${name}"`);
  target.scrollIntoView({ block: "nearest" });
  window.wasHit = false;
  const judge = (event) => {
    window.wasHit = target.contains(event.target);
    if (window.wasHit) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.removeEventListener("click", window.judge, true);
  window.judge = judge;
  window.addEventListener("click", judge, { capture: true, once: true });
  const box = target.getClientRects()[0];
  return [box.x + box.width / 2, box.y + box.height / 2];
}

function hit() {
  return window.wasHit;
}

function field(label) {
  const named = (element) => (element.ariaLabel ?? element.labels[0]?.firstChild.textContent) === label;
  return until(() => visible("input, textarea, select").find(named), `no field is called "${label}"`);
}

async function enter(label) {
  const found = await field(label);
  found.focus();
  found.select?.();
}

async function textOf(label) {
  return (await field(label)).value;
}

async function audit() {
  const { violations } = await window.axe.run({ resultTypes: ["violations"] });
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const overflowing = visible("html, main, section").filter((element) => element.scrollWidth > element.clientWidth + 1);
  return [
    ...serious.map(({ id, nodes }) => `${id} in ${nodes[0].html.slice(0, 200)}: ${nodes[0].failureSummary}`),
    ...overflowing.map((element) => `${element.localName}#${element.id} is wider than its place`),
  ];
}
