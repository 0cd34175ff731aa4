// Starts the page.

import { followAddress, stateInAddress } from "./address.js";
import { setUpControls } from "./controls.js";
import { readProfiles } from "./data.js";
import { setUpDetails } from "./details.js";
import { byId } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { showLegend } from "./legend.js";
import { Model, NEW, OLD } from "./model.js";
import { setUpSearch } from "./search.js";
import { setUpSuggestions } from "./suggestions.js";
import { showSummary } from "./summary.js";
import { FunctionTable } from "./table.js";
import { setUpTheme } from "./theme.js";
import { Timeline } from "./timeline.js";
import { View } from "./view.js";

function start() {
    const model = new Model(readProfiles());
    const view = new View(model, stateInAddress(model));
    const isEmpty = model.sides.every((side) => !side.rows.length && !side.heap);
    document.body.classList.toggle("diff", model.isDiff);
    byId("no-samples").hidden = !isEmpty;
    byId("panels").hidden = isEmpty;

    setUpTheme(view);
    showSummary(view);
    showLegend(view);
    setUpControls(view);
    setUpSearch(view);
    setUpSuggestions(view);
    setUpDetails(view);
    for (const side of model.isDiff ? [OLD, NEW] : [NEW]) new Timeline(view, side);
    new FlameGraph(view);
    new FunctionTable(view);
    followAddress(view);
}

start();
