// What every report does with the address bar and with keys.

import { getElement } from "common/dom.js";

/**
 * Keep the selection in the URL's fragment, so that Back and reload restore it. A selection is {}
 * or has one of the keys of `counts`, with an index below that count. Return its setter.
 */
export function trackSelection(counts, showSelection) {
  const showFragment = () => {
    const [, key, index] = location.hash.match(/^#(\w+)=(\d+)$/) ?? [];
    showSelection(Number(index) < counts[key] ? { [key]: Number(index) } : {});
  };
  addEventListener("popstate", showFragment);
  showFragment();
  return (selection) => {
    const fragment = new URLSearchParams(selection).toString();
    // In a notebook's frame, the history is the notebook's.
    if (window === top && fragment !== location.hash.slice(1)) {
      history.pushState(null, "", `${location.href.split("#")[0]}#${fragment}`);
    }
    showSelection(selection);
  };
}

/** `actions` maps keys to functions. They apply wherever the user is not typing. */
export function addShortcuts(actions) {
  const focusSearch = () => {
    getElement("search").focus();
    getElement("search").select();
  };
  document.addEventListener("keydown", (event) => {
    const action = { "/": focusSearch, ...actions }[event.key];
    const isTyping = event.target.matches("input:not([type=checkbox]), select");
    if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
