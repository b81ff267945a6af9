// A tree from left to right with a row for each leaf, so that labels never overlap.
const ROW = 34, COLUMN = 310, MANY_PAGES = 150, FEW_LINKS = 30, NODE = {width: 236, height: 28};
const SIGNS = {changed: "Δ ", new: "+ ", deleted: "× ", merged: "→ ", same: ""};
const byId = id => document.getElementById(id);
const nodes = new Map(graph.nodes.map(node => [node.id, {...node, children: []}]));
for (const node of nodes.values()) nodes.get(node.parent)?.children.push(node);
const shorten = text => text.length > 28 ? text.slice(0, 27) + "…" : text;

// The browser scrolls the box, and has a real link over each page. The picture only follows, so it stays
// the size of the box however many pages there are.
const box = byId("graph");
let size, zoom;

const cy = cytoscape({
  container: byId("picture"),
  style: [
    {selector: "node", style: {
      shape: "ellipse", ...NODE, label: "data(label)", "font-size": 13, color: "#1d2428",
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

  size = {width: shown.reduce((most, node) => Math.max(most, node.x), 0) + COLUMN, height: (rows + 1) * ROW};
  scale(zoom ?? Math.max(0.7, Math.min(1, box.clientWidth / size.width)));
}

function scale(wanted) {
  zoom = Math.max(0.2, Math.min(2, wanted));
  const pixels = (width, height) => ({width: `${width}px`, height: `${height}px`});
  Object.assign(byId("picture").style, pixels(0, 0));
  Object.assign(byId("extent").style, pixels(Math.floor(size.width * zoom), Math.max(120, size.height * zoom)));
  Object.assign(byId("picture").style, pixels(Math.min(box.clientWidth, size.width * zoom), box.clientHeight));
  for (const link of box.querySelectorAll("a")) link.remove();
  for (const node of ordered.filter(node => node.shown)) {
    const link = Object.assign(document.createElement("a"), {tabIndex: -1, ariaHidden: "true"}, node.diff && {href: node.diff});
    Object.assign(link.style, pixels(NODE.width * zoom, NODE.height * zoom), {
      left: `${(node.x + (COLUMN - NODE.width) / 2) * zoom}px`, top: `${(node.y + ROW - NODE.height / 2) * zoom}px`,
    });
    link.onmouseenter = link.onmouseleave = event => point(node, event.type === "mouseenter");
    byId("extent").append(link);
  }
  cy.resize();
  follow();
}

function follow() {
  cy.viewport({zoom, pan: {x: COLUMN * zoom / 2 - box.scrollLeft, y: ROW * zoom - box.scrollTop}});
}

function point(node, isOver) {
  cy.$id(node.id).connectedEdges().not(".guide").toggleClass("near", isOver);
  byId("about").textContent = isOver ? `${node.page}: ${node.status}${node.moved_from && ", was " + node.moved_from}` : "";
}

// For Back. A sandboxed page has no other storage.
function remember() {
  history.replaceState({same: byId("same").checked, cross: byId("cross").checked, zoom, left: box.scrollLeft, top: box.scrollTop}, "");
}

const before = history.state;
byId("same").checked = before?.same ?? nodes.size <= MANY_PAGES;
byId("cross").checked = before?.cross ?? graph.edges.length - nodes.size <= FEW_LINKS;
zoom = before?.zoom;
draw();
box.scrollTo(before?.left ?? 0, before?.top ?? 0);
box.onscroll = follow;
byId("in").onclick = () => scale(zoom * 1.25);
byId("out").onclick = () => scale(zoom / 1.25);
byId("same").onchange = byId("cross").onchange = draw;
addEventListener("resize", () => scale(zoom));
addEventListener("click", remember);
