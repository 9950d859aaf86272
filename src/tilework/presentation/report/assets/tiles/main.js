// The entry point. The views share one selection: { tile }, { row }, { item } or {}.

import { getElement } from "common/dom.js";
import { addShortcuts, trackSelection } from "common/navigation.js";
import { DetailPanel } from "tiles/detail.js";
import { MatrixView } from "tiles/matrix.js";
import { FALSE_NEGATIVE, IN_OTHER_TILE, Model } from "tiles/model.js";
import { listReviewTabs } from "tiles/review.js";
import { initializeSearch } from "tiles/search.js";
import { initializeTabs } from "tiles/tabs.js";
import { TileList } from "tiles/tile_list.js";

const model = new Model();
const select = (selection) => setSelection(selection);
const matrix = new MatrixView(model, select);
const detail = new DetailPanel(model, select, () => matrix.zoomToSelection());
const tileList = new TileList(model, select);
initializeSearch(model, select);
initializeTabs([
  ...(model.tileCount ? [["Tiles", () => tileList.nodes], ...listReviewTabs(model, select)] : []),
  ["About", () => [Object.assign(getElement("about"), { hidden: false })]],
]);

const counts = { tile: model.tileCount, row: model.rowCount, item: model.itemCount };
const setSelection = trackSelection(counts, (selection) => {
  for (const view of [matrix, detail, tileList]) view.showSelection(selection);
});
addShortcuts({ Escape: () => setSelection({}), ...matrix.zoomShortcuts });

getElement("legend-other-tile").hidden = !model.coveringTiles.includes(IN_OTHER_TILE);
getElement("legend-false-negative").hidden = !model.coveringTiles.includes(FALSE_NEGATIVE);
getElement("legend-false-positive").hidden = !model.hasFalsePositives();
getElement("legend-unknown").hidden = !model.unknownCount;
getElement("legend-squeezed").hidden = !(matrix.rows.isSqueezed || matrix.items.isSqueezed);
document.body.ariaBusy = "false";
