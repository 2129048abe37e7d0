/** @param {Node} node */
const keyOf = (node) => (node instanceof Element && node.getAttribute("id")) || "";

/**
 * Makes a node like a fresh one. What stays keeps its focus, its scrolling and what was typed in it.
 * @param {Node} old
 * @param {Node} fresh
 */
export function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // Whether a <details> is open is for the reader to say.
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const keyed = new Map([...old.children].filter(keyOf).map((child) => [keyOf(child), child]));
  /** @type {ChildNode | null} */
  let next = old.firstChild;
  /** @param {Node | null} end */
  const dropUntil = (end) => {
    while (next && next !== end) {
      const dropped = next;
      next = next.nextSibling;
      dropped.remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    const match = keyOf(child) ? keyed.get(keyOf(child)) : next;
    if (match?.isConnected && match.nodeName === child.nodeName && keyOf(match) === keyOf(child)) {
      dropUntil(match);
      next = match.nextSibling;
      patch(match, child);
    } else {
      old.insertBefore(child, next);
    }
  }
  dropUntil(null);
}
