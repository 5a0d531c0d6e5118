// A list of things that the user taught, each with a button that takes it back.

import { ask } from "./api.js";
import { childrenFor, element, PressGuard, setText } from "./dom.js";

export class TaughtList {
  #list;
  #kind;
  #version = null;

  /**
   * `kind` has the `path` that lists them, `describe` for a row's two lines of words,
   * the `button`'s words, and `remove`, which takes an id. `guard` covers the list's whole card.
   */
  constructor(list, kind) {
    this.#list = list;
    this.#kind = kind;
    this.guard = new PressGuard(list.closest(".card"));
  }

  /** The `version` changes with the list, whoever changed it. */
  async keepUpWith(version) {
    if (version === this.#version) return;
    this.#version = version;
    try {
      const items = await ask(this.#kind.path);
      if (version === this.#version) this.#show(items);
    } catch {
      this.#version = null; // so that the next answer tries again
    }
  }

  #show(items) {
    const ids = items.map((item) => item.id);
    this.guard.holdIfChanged(ids);
    const rows = childrenFor(this.#list, ids, (id) => this.#makeRow(id));
    items.forEach((item, index) => {
      const lines = rows[index].firstChild.children;
      this.#kind.describe(item).forEach((words, line) => setText(lines[line], words));
    });
  }

  #makeRow(id) {
    const onclick = () => this.guard.press(() => this.#kind.remove(id));
    const lines = element("div", {}, element("p"), element("p", { className: "note" }));
    return element("li", {}, lines, element("button", { onclick }, this.#kind.button));
  }
}
