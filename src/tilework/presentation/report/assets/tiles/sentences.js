// The sentences of the detail panel.

import {
  formatCount,
  formatExpected,
  formatNumber,
  formatPercent,
  withNouns,
} from "common/text.js";

const MAX_LISTED_ITEMS = 4;

export function describeTile(model, tile) {
  const { addedCounts, discovery } = model.metadata;
  const rows = formatCount(model.tileRows.getLength(tile), "row");
  const items = formatCount(model.tileItems.getLength(tile), "item");
  const added = formatPercent(addedCounts[tile], model.nonzeroCount);
  return [
    `${rows} × ${items}${describeCells(model, tile)}. It adds ${added} of the ones.`,
    discovery ? describeEvidence(discovery, tile) : describeNullComparison(model, tile),
    ...(model.metadata.conditions ? [describeCondition(model.metadata.conditions[tile])] : []),
  ];
}

/** Why `row` is in `tile`. */
export function describeMembership(model, row, tile) {
  const items = model.getRankedItems(tile);
  const presentCount = items.filter((item) => model.rowItems.containsIndex(row, item)).length;
  const absent = items.filter((item) => model.isAbsent(row, item));
  const unknownCount = items.length - presentCount - absent.length;
  const share = presentCount === items.length ? "all" : formatNumber(presentCount);
  let text = `Has ${share} of its ${formatCount(items.length, "item")}`;
  const { discovery, conditions } = model.metadata;
  if (discovery)
    text += ` (by chance, ${formatPercent(discovery.backgroundDensities[tile])} on average)`;
  text += unknownCount ? `; ${formatNumber(unknownCount)} unknown.` : ".";
  if (absent.length) {
    const labels = absent.slice(0, MAX_LISTED_ITEMS).map((item) => model.getItemLabel(item));
    const omittedCount = absent.length - labels.length;
    text += ` Lacks ${labels.join(", ")}${omittedCount ? ` and ${formatNumber(omittedCount)} more` : ""}.`;
  }
  if (!conditions?.[tile]) return text;
  const verb = model.conditionRows.containsIndex(tile, row) ? "Meets" : "Does not meet";
  return `${text} ${verb} its condition, ${conditions[tile].text}.`;
}

function describeCondition(condition) {
  if (!condition) return withNouns`No condition on attributes describes its rows.`;
  const [precision, recall] = [condition.precision, condition.recall].map((each) =>
    formatPercent(each),
  );
  return withNouns`Condition: ${condition.text}. ${recall} of its rows meet it, and ${precision} of the rows that meet it are in the tile.`;
}

/** The clauses that follow a tile's shape: its unknown cells, and the density of the others. */
function describeCells(model, tile) {
  const [knownCount, unknownCount] = [model.countKnownCells(tile), model.countUnknownCells(tile)];
  if (!knownCount) return unknownCount ? ", all unknown" : "";
  const density = model.countFalsePositives(tile)
    ? formatPercent(model.metadata.nonzeroCounts[tile], knownCount)
    : "all";
  if (!unknownCount) return `, ${density} present`;
  return `, with ${formatCount(unknownCount, "unknown cell")} and ${density} of the others present`;
}

function describeEvidence({ backgroundDensities, evidence, stability }, tile) {
  const background = formatPercent(backgroundDensities[tile]);
  const bits = formatNumber(evidence[tile], 1);
  const refits = stability ? ` ${formatPercent(stability[tile])} of refits find it again.` : "";
  return `Without any tile, ${background} would be present. The evidence is ${bits} bits.${refits}`;
}

function describeNullComparison({ metadata, tileItems }, tile) {
  if (tileItems.getLength(tile) === 1) return withNouns`With one item, it cannot be above chance.`;
  const [count, expected] = [metadata.itemsetCounts[tile], metadata.expectedCounts[tile]];
  const verb = count === 1 ? "holds" : "hold";
  const countText = withNouns`${formatCount(count, "row")} ${verb} all of its items`;
  const expectedText = formatExpected(expected);
  const surprise = formatNumber(metadata.surprises[tile], 1);
  return `${countText}, where chance would give ${expectedText}: a surprise of ${surprise}.`;
}
