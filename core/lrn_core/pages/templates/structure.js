// A tree from left to right with a row for each leaf, so that labels never overlap.
const ROW = 34, COLUMN = 310, MANY_PAGES = 150, FEW_LINKS = 30, TALLEST = 5000;
const SIGNS = {changed: "Δ ", new: "+ ", deleted: "× ", merged: "→ ", same: ""};
const byId = id => document.getElementById(id);
const nodes = new Map(graph.nodes.map(node => [node.id, {...node, children: []}]));
for (const node of nodes.values()) nodes.get(node.parent)?.children.push(node);
const shorten = text => text.length > 28 ? text.slice(0, 27) + "…" : text;

const cy = cytoscape({
  container: byId("graph"),
  userZoomingEnabled: false,
  boxSelectionEnabled: false,
  style: [
    {selector: "node", style: {
      shape: "ellipse", width: 236, height: 28, label: "data(label)", "font-size": 13, color: "#1d2428",
      "text-valign": "center", "background-color": "data(colour)", "border-width": 1, "border-color": "#566269",
    }},
    {selector: ".root", style: {shape: "rectangle", "font-weight": "bold"}},
    {selector: ".moved", style: {"border-width": 5, "border-style": "double"}},
    {selector: "edge", style: {
      width: 1.5, "line-color": "#566269", "target-arrow-color": "#566269", "target-arrow-shape": "triangle",
      "arrow-scale": 0.8, "curve-style": "unbundled-bezier", "control-point-distances": 160, opacity: 0.25,
    }},
    {selector: "edge.branch", style: {"curve-style": "taxi", "taxi-direction": "rightward", "taxi-turn": 20, opacity: 1, "z-index": 1}},
    {selector: "edge.guide", style: {"line-color": "#c4d3e0", "target-arrow-shape": "none", "z-index": 0}},
    {selector: "edge.new", style: {"line-style": "dashed"}},
    {selector: "edge.deleted", style: {"line-style": "dotted"}},
    {selector: "edge.unwanted", style: {display: "none"}},
    {selector: "edge.near", style: {display: "element", opacity: 1, width: 2, "line-color": "#0b6357", "target-arrow-color": "#0b6357", "z-index": 1}},
  ],
});

// Parents before their children.
const ordered = [];
for (const waiting = [nodes.get(graph.root)]; waiting.length;) {
  const node = waiting.pop();
  ordered.push(node);
  waiting.push(...[...node.children].reverse());
}

function draw() {
  const upwards = [...ordered].reverse();
  for (const node of upwards) {
    node.shown = byId("same").checked || Boolean(node.diff) || node.children.some(child => child.shown);
  }
  const shown = ordered.filter(node => node.shown);
  let rows = 0;
  for (const node of shown) {
    node.x = node.parent ? nodes.get(node.parent).x + COLUMN : 0;
    node.y = node.children.some(child => child.shown) ? null : ROW * rows++;
  }
  for (const node of upwards.filter(node => node.shown && node.y === null)) {
    const below = node.children.filter(child => child.shown);
    node.y = node.parent ? (below[0].y + below.at(-1).y) / 2 : Math.min(8 * ROW, (below[0].y + below.at(-1).y) / 2);
  }
  cy.elements().remove();
  cy.add(shown.map(node => ({
    data: {id: node.id, colour: colours[node.status], label: (node.moved_from ? "→ " : "") + SIGNS[node.status] + shorten(node.title || node.page)},
    position: {x: node.x, y: node.y},
    classes: [node.id === graph.root && "root", node.moved_from && "moved"].filter(Boolean),
  })));
  cy.add(graph.edges.filter(edge => nodes.get(edge.source).shown && nodes.get(edge.target).shown).map(edge => ({
    data: {source: edge.source, target: edge.target},
    classes: [edge.status, nodes.get(edge.target).parent === edge.source ? "branch" : byId("cross").checked ? "cross" : "unwanted"],
  })));
  // A page that only navigation leads to would seem to float.
  const loose = shown.filter(node => node.parent && cy.$id(node.id).incomers("edge.branch").empty());
  cy.add(loose.map(node => ({data: {source: node.parent, target: node.id}, classes: ["branch", "guide"]})));

  const width = shown.reduce((most, node) => Math.max(most, node.x), 0) + COLUMN;
  const zoom = Math.max(0.6, Math.min(1, byId("graph").clientWidth / width));
  byId("graph").style.height = Math.min(TALLEST, Math.max(240, (rows + 1) * ROW * zoom)) + "px";
  cy.resize();
  cy.viewport({zoom, pan: {x: Math.max(0, byId("graph").clientWidth - width * zoom) / 2 + COLUMN * zoom / 2, y: ROW * zoom}});
}

cy.on("tap", "node", event => {
  const diff = nodes.get(event.target.id()).diff;
  if (diff) location.href = diff;
});
cy.on("mouseover mouseout", "node", event => {
  const node = nodes.get(event.target.id()), isOver = event.type === "mouseover";
  event.target.connectedEdges().not(".guide").toggleClass("near", isOver);
  byId("graph").style.cursor = isOver && node.diff ? "pointer" : "";
  byId("about").textContent = isOver ? `${node.page}: ${node.status}${node.moved_from && ", was " + node.moved_from}` : "";
});
byId("in").onclick = () => cy.zoom(cy.zoom() * 1.25);
byId("out").onclick = () => cy.zoom(cy.zoom() / 1.25);
byId("same").checked = nodes.size <= MANY_PAGES;
byId("cross").checked = graph.edges.length - nodes.size <= FEW_LINKS;
byId("same").onchange = byId("cross").onchange = draw;
draw();
