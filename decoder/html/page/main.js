// Starts the page.

import { setUpControls } from "./controls.js";
import { readProfiles } from "./data.js";
import { setUpDetails } from "./details.js";
import { byId } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { showLegend } from "./legend.js";
import { Model, NEW, OLD } from "./model.js";
import { setUpSearch } from "./search.js";
import { showSummary } from "./summary.js";
import { FunctionTable } from "./table.js";
import { setUpTheme } from "./theme.js";
import { Timeline } from "./timeline.js";
import { View } from "./view.js";

function start() {
    const view = new View(new Model(readProfiles()));
    const isEmpty = view.sums.every((sum) => !sum.samples);
    document.body.classList.toggle("diff", view.model.isDiff);
    byId("no-samples").hidden = !isEmpty;
    byId("panels").hidden = isEmpty;

    setUpTheme(view);
    showSummary(view);
    showLegend(view.model);
    setUpControls(view);
    setUpSearch(view);
    setUpDetails(view);
    for (const side of view.model.isDiff ? [OLD, NEW] : [NEW]) new Timeline(view, side);
    new FlameGraph(view);
    new FunctionTable(view);
    view.announce("samples", "tree");
}

start();
