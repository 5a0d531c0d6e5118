// Which view is open. The address holds it, so that Back, reloading and bookmarks work.

import { byId } from "./dom.js";

const VIEWS = ["live", "history", "teach", "settings"];

/** The view's name, then whatever else follows the "#", as in `#history/week`. */
export function route() {
  const [view, ...rest] = location.hash.slice(1).split("/");
  return VIEWS.includes(view) ? [view, ...rest] : [VIEWS[0]];
}

export function isOpenView(name) {
  return route()[0] === name;
}

function showView() {
  const [view] = route();
  if (view !== document.body.dataset.view) scrollTo(0, 0);
  document.body.dataset.view = view;
  for (const link of byId("views").children) {
    link.ariaCurrent = link.hash === `#${view}` ? "page" : "false";
  }
}

addEventListener("hashchange", showView);
showView();
