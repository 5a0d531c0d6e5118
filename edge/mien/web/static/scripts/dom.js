// Small helpers for making and changing elements.

// Longer than a double click, on any system's default setting.
const SETTLE_MS = 800;
const SVG = "http://www.w3.org/2000/svg";

export function byId(id) {
  return document.getElementById(id);
}

export function element(kind, properties = {}, ...children) {
  const made = Object.assign(document.createElement(kind), properties);
  made.append(...children);
  return made;
}

/** One of the symbols at the top of index.html. */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.append(document.createElementNS(SVG, "use"));
  setIcon(svg, name);
  return svg;
}

export function setIcon(svg, name) {
  const use = svg.querySelector("use");
  if (use.getAttribute("href") !== `#icon-${name}`) use.setAttribute("href", `#icon-${name}`);
}

/** Leaves the same text alone, or a screen reader would say it again. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Gives `parent` one child for each of `keys`, in their order, and returns the children.
 * A child lives as long as its key does, or a press could land on one that is gone.
 */
export function childrenFor(parent, keys, makeChild) {
  const existing = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const children = keys.map((key) => {
    const child = existing.get(String(key)) ?? makeChild(key);
    child.dataset.key = key;
    return child;
  });
  for (const child of existing.values()) {
    if (!children.includes(child)) child.remove();
  }
  children.forEach((child, index) => {
    if (parent.children[index] !== child)
      parent.insertBefore(child, parent.children[index] ?? null);
  });
  return children;
}

/**
 * Makes the buttons in one part of the page ignore presses while a press is at work, and for a
 * moment after. By the second half of a double click, another button may lie under the pointer.
 */
export class PressGuard {
  #part;
  #holds = 0;
  #shownKeys = "";

  constructor(part) {
    this.#part = part;
  }

  async press(action) {
    if (this.#holds === 0) await this.#hold(action);
  }

  /** Buttons that move, or come to mean something else, must not take a press meant for others. */
  holdIfChanged(keys) {
    if (String(keys) !== this.#shownKeys) this.#hold(() => {});
    this.#shownKeys = String(keys);
  }

  async #hold(action) {
    this.#addHolds(1);
    try {
      await action();
    } finally {
      setTimeout(() => this.#addHolds(-1), SETTLE_MS);
    }
  }

  #addHolds(count) {
    this.#holds += count;
    this.#part.setAttribute("aria-disabled", this.#holds > 0);
  }
}
