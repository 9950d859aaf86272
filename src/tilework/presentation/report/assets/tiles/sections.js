// The parts of the detail panel. A chip is a button that selects a tile, a row or an item.

import { createButton, createElement, createMutedText, createSwatch } from "common/dom.js";
import { formatNumber } from "common/text.js";

const INITIAL_CHIP_COUNT = 24;
const PAGE_SIZE = 480;

export function createTileChip(model, tile, note, setSelection) {
  const label = `${tile}: ${model.getTileName(tile, true)} `;
  const swatch = createSwatch(model.getTileColor(tile));
  return createButton(
    () => setSelection({ tile }),
    swatch,
    label,
    createMutedText(note && `· ${note}`),
  );
}

/**
 * A heading and a chip for each of `values`, which are consumed lazily, by page. An iterator needs
 * a `count`. With `isList`, the chips are list entries.
 */
export function createSection(
  title,
  values,
  createChip,
  { count = values.length, download, isList } = {},
) {
  const iterator = values[Symbol.iterator]();
  const chips = createElement(isList ? "ul" : "div", { className: isList ? "reasons" : "chips" });
  const appendChips = (pageSize) => {
    const end = Math.min(count, chips.childElementCount + pageSize);
    while (chips.childElementCount < end) chips.append(createChip(iterator.next().value));
    moreButton.textContent = `${formatNumber(count - end)} more…`;
    moreButton.hidden = end === count;
  };
  const moreButton = createButton(() => {
    const firstNewIndex = chips.childElementCount;
    appendChips(PAGE_SIZE);
    chips.querySelectorAll("button")[firstNewIndex].focus();
  });
  appendChips(INITIAL_CHIP_COUNT);
  const heading = createElement(
    "h3",
    {},
    title,
    createMutedText(count ? formatNumber(count) : "none"),
  );
  if (count && download) heading.append(createButton(download, "Download"));
  return createElement("div", { role: "group", ariaLabel: title }, heading, chips, moreButton);
}
