// Substring search for tiles, items and rows, insensitive to case and diacritics.

import {
  createButton,
  createElement,
  createMutedText,
  enableArrowNavigation,
  getElement,
} from "common/dom.js";
import { foldText, formatNumber, withNouns } from "common/text.js";
import { formatTileList } from "tiles/model.js";

const MAX_MATCHES = 30;

export function initializeSearch(model, setSelection) {
  const [input, matchList] = [getElement("search"), getElement("matches")];
  const sources = [
    {
      kind: "item",
      count: model.itemCount,
      getLabel: (item) => model.getItemLabel(item),
      getSearchText: (item) => `${model.getItemLabel(item)} ${model.getItemCode(item)}`.trim(),
      getNote: (item) => withNouns`item, in ${formatTileList(model.itemTiles.getList(item))}`,
    },
    {
      kind: "row",
      count: model.rowCount,
      getLabel: (row) => model.getRowLabel(row),
      getNote: (row) => withNouns`row, in ${formatTileList(model.rowTiles.getList(row))}`,
    },
    {
      kind: "tile",
      count: model.tileCount,
      getLabel: (tile) => model.getTileName(tile),
      getNote: (tile) => `tile ${tile}`,
    },
  ];

  /** Return [source, index] for exact matches, then prefix matches, then substring matches. */
  function findMatches(query) {
    const matchesByRank = [[], [], []];
    for (const source of sources) {
      const getText = source.getSearchText ?? source.getLabel;
      const length = source.count;
      source.texts ??= Array.from({ length }, (_, index) => foldText(getText(index)));
      source.texts.forEach((text, index) => {
        const offset = text.indexOf(query);
        if (offset >= 0) matchesByRank[text === query ? 0 : offset ? 2 : 1].push([source, index]);
      });
    }
    return matchesByRank.flat();
  }

  function createEntry([source, index]) {
    const selectMatch = () => {
      matchList.hidden = true;
      setSelection({ [source.kind]: index });
      getElement("detail").focus();
    };
    const note = createMutedText(` ${source.getNote(index)}`);
    return createElement("li", {}, createButton(selectMatch, source.getLabel(index), note));
  }

  function updateMatches() {
    // An unnamed row's title, as in "Row 96", finds it too.
    const text = input.value.trim();
    const number = !model.metadata.rowLabels && text.match(/^\D+ (\d+)$/);
    const isTitle = number && foldText(text) === foldText(withNouns`row ${number[1]}`);
    const query = isTitle ? number[1] : foldText(text);
    const matches = query ? findMatches(query) : [];
    matchList.replaceChildren(...matches.slice(0, MAX_MATCHES).map(createEntry));
    const omittedCount = matches.length - MAX_MATCHES;
    const note = matches.length
      ? omittedCount > 0 && `${formatNumber(omittedCount)} more`
      : withNouns`No row, item or tile has that name`;
    if (note) matchList.append(createElement("li", {}, createMutedText(note)));
    matchList.hidden = !query;
  }

  input.addEventListener("input", updateMatches);
  input.addEventListener("focus", updateMatches);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") matchList.querySelector("button")?.click();
  });
  enableArrowNavigation(input.parentElement, "input, button");
  matchList.addEventListener("mousedown", (event) => event.preventDefault()); // Keep the focus.
  input.parentElement.addEventListener("focusout", (event) => {
    if (!input.parentElement.contains(event.relatedTarget)) matchList.hidden = true;
  });
}
