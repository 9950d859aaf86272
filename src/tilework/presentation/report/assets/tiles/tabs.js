// The tabs of the side panel.

import { createButton, createElement, getElement } from "common/dom.js";

/** A tab is [name, render], where `render` returns its nodes at its first use. */
export function initializeTabs(tabs) {
  const panels = tabs.map(([ariaLabel]) =>
    createElement("div", { role: "tabpanel", ariaLabel, className: "scroll-panel", tabIndex: 0 }),
  );
  const showTab = (selected) => {
    if (!panels[selected].hasChildNodes()) panels[selected].append(...tabs[selected][1]());
    buttons.forEach((button, index) => {
      button.ariaSelected = String(index === selected);
      button.tabIndex = index === selected ? 0 : -1;
      panels[index].hidden = index !== selected;
    });
  };
  const buttons = tabs.map(([name], index) =>
    Object.assign(
      createButton(() => showTab(index), name),
      { role: "tab" },
    ),
  );
  getElement("tabs").addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const button = step && buttons.at((buttons.indexOf(event.target) + step) % buttons.length);
    button?.click();
    button?.focus();
  });
  getElement("tabs").append(...buttons);
  getElement("tab-panels").append(...panels);
  showTab(0);
}
