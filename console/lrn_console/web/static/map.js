// Uses `recall`, `note` and `restoreFields` of console.js.
// The map is a tree that unfolds to the right. Each page is drawn once, where it was first reached;
// the other pages that the chosen one links to are tinted, since lines to them would hide the tree.

const AT_ONCE = 14, ROW = 34;
const [COLUMN, WIDTH, LETTERS, MARGIN] = innerWidth < 600 ? [182, 162, 21, 8] : [300, 236, 30, 24];
const $ = selector => document.querySelector(selector);
const container = $("#map");

// An item is a page, a broken link, the head of a list, or the "more" that ends a long one.
let root, chosen, cy, serial = 0;
let view, opened = [];  // what the root is, and the pages in the order of their unfolding
const PLACE = `map ${location.pathname}`;
const item = (kind, label, parent, more = {}) => ({id: `n${serial++}`, kind, label, parent, children: [], ...more});
const walk = top => [top, ...top.children.flatMap(walk)];
const itemOf = node => walk(root).find(other => other.id === node.id());
const shortName = page => page.name.replace(/\/index\.html$/, "/");
const counted = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

async function ask(question) {
  const query = new URLSearchParams({...question, ...$("#navigation").checked && {navigation: "yes"}});
  const response = await fetch(`${container.dataset.pages}?${query}`, {headers: {Accept: "application/json"}}).catch(() => null);
  if (response?.ok) return response.json();
  // The site was built or moved, or the session has ended.
  if ([401, 409].includes(response?.status)) location.reload();
  else $("#menu-facts").textContent = "The console does not answer. Start it again with lrn console, and reload.";
  return new Promise(() => {});  // whatever asked goes no further
}

function fill(parent, pages, broken = []) {
  const drawn = new Set(walk(root).map(other => other.page?.name));
  // From the start page, a part of a folder waits for that folder's index, whoever mentions it first.
  const keepsHomes = view.question.list === "start" && !$("#navigation").checked;
  const waiting = pages.filter(page => !drawn.has(page.name) && !(keepsHomes && page.home && page.home !== parent.page.name));
  const flaws = broken.map(flaw => item("broken", flaw.link, parent, {flaw}));
  const summary = item("list broken", counted(flaws.length, "broken link"), parent, {flaws});
  parent.children.push(
    ...flaws.length > 2 ? [summary] : flaws,
    ...waiting.slice(0, AT_ONCE).map(page => item("page", shortName(page), parent, {page})),
  );
  const rest = waiting.slice(AT_ONCE);
  if (rest.length) parent.children.push(item("more", `${rest.length.toLocaleString()} more…`, parent, {rest}));
}

async function unfold(at) {
  if (at.kind === "more") {
    const place = at.parent.children.indexOf(at);
    at.parent.children.pop();
    fill(at.parent, at.rest);
    return choose(at.parent.children[place] ?? at.parent);
  }
  if (at.flaws) Object.assign(at, {isOpen: true, children: at.flaws.map(flaw => ({...flaw, parent: at}))});
  if (at.kind === "page" && !at.isOpen) {
    at.isOpen = true;
    opened = [...opened.filter(name => name !== at.page.name), at.page.name];
    const {pages, broken} = await ask({from: at.page.name});
    at.linked = new Set(pages.map(page => page.name));
    if (at.isOpen && !at.children.length) fill(at, pages, broken);
  }
  choose(at);
}

function fold(at) {
  const closing = new Set(walk(at).map(other => other.page?.name));
  opened = opened.filter(name => !closing.has(name));
  Object.assign(at, {children: [], isOpen: false});
  choose(at);
}

// Starts the tree anew: at a page if there is no label, and else with a list.
async function show(question, label) {
  const {pages} = await ask(question);
  [view, opened] = [{question, label}, []];
  if (label) {
    root = item("list", `${label} (${pages.length.toLocaleString()})`, null, {total: pages.length});
    fill(root, pages);
    choose(root);
  } else {
    root = item("page", shortName(pages[0]), null, {page: pages[0]});
    await unfold(root);
  }
  cy.viewport({zoom: 1, pan: {x: WIDTH / 2 + MARGIN, y: ROW}});
}

// Returns the item of a page, after unfolding each "more" that hides it.
async function reveal(name) {
  const found = walk(root).find(other => other.page?.name === name);
  const more = !found && walk(root).find(other => other.rest?.some(page => page.name === name));
  if (!more) return found;
  await unfold(more);
  return reveal(name);
}

const currentPlace = () => ({
  view, opened, page: chosen.page?.name, navigation: $("#navigation").checked, viewport: {zoom: cy.zoom(), pan: cy.pan()},
});

// Unfolds the map as it was, as far as the site still has those pages.
async function returnTo(place) {
  await show(place.view.question, place.view.label);
  for (const name of place.opened) {
    const at = await reveal(name);
    if (at) await unfold(at);
  }
  const at = place.page && await reveal(place.page);
  cy.viewport(place.viewport);
  choose(at || root);
}

// Chooses a page, after unfolding the indexes above it.
async function goTo(name) {
  const {pages: [page]} = await ask({page: name});
  if (page.home && !await reveal(page.name)) {
    const home = await goTo(page.home);
    if (home) await unfold(home);
  }
  const at = await reveal(page.name);
  if (at) choose(at);
  return at;
}

function draw() {
  const stale = new Set(cy.nodes().map(node => node.id()));
  let row = 0;
  const place = (at, depth) => {
    const {id, page, parent} = at, text = at.label.length > LETTERS ? `…${at.label.slice(1 - LETTERS)}` : at.label;
    const canUnfold = !at.isOpen && (at.flaws || page?.links + page?.broken > 0);
    const marks = {orphan: page?.orphan, flawed: page?.broken, linked: chosen.linked?.has(page?.name), chosen: at === chosen};
    const classes = [at.kind, ...Object.keys(marks).filter(mark => marks[mark])].join(" ");
    const data = {id, label: canUnfold ? `${text} ›` : text, name: page?.name}, position = {x: depth * COLUMN, y: row * ROW};
    if (stale.delete(id)) {  // touching only what differs keeps a large map quick
      const node = cy.getElementById(id);
      if (node.data("label") !== data.label) node.data("label", data.label);
      if (node.position("x") !== position.x || node.position("y") !== position.y) node.position(position);
      node.classes(classes);
    } else {
      cy.add({data, position, classes, grabbable: Boolean(page)});
      if (parent) cy.add({data: {source: parent.id, target: id}, classes: at.kind});
    }
    if (at.children.length) at.children.forEach(child => place(child, depth + 1)); else row++;
  };
  cy.batch(() => {
    place(root, 0);
    for (const id of stale) cy.getElementById(id).remove();
  });
}

function choose(at) {
  chosen = at;
  draw();
  const {x, y} = cy.getElementById(at.id).renderedPosition();
  const within = (value, least, most) => Math.min(Math.max(value, least), Math.max(least, most)) - value;
  const right = (at.children.length ? COLUMN : 0) + WIDTH / 2 + MARGIN, below = (Math.min(at.children.length, 9) + 1) * ROW;
  cy.panBy({
    x: within(x, WIDTH / 2 + MARGIN, cy.width() - right * cy.zoom()),
    y: within(y, ROW, cy.height() - below * cy.zoom()),
  });
  showMenu(at);
}

function showMenu({page, flaw, label, total}) {
  $("#menu-title").textContent = page?.title || label;
  $("#menu-actions").hidden = !page;
  if (!page) {
    const advice = total === 0 ? "There are none." : "Choose a page to see what you can do with it.";
    $("#menu-facts").textContent = flaw ? `${flaw.at}: ${flaw.problem}` : advice;
    return;
  }
  const hidden = page.all_links - page.links;
  const facts = [`Leads to ${counted(page.links, "page")}`, hidden > 0 && `${hidden.toLocaleString()} more by navigation`, page.broken && counted(page.broken, "broken link"), page.orphan && "an orphan"];
  $("#menu-facts").textContent = `${page.name}\n${facts.filter(Boolean).join(" · ")}`;
  const target = page.name.split("/").map(encodeURIComponent).join("/");
  $("#visit").href = `${$("#visit").dataset.address}?${new URLSearchParams({target})}`;
  $("#history").href = `${$("#history").dataset.address}?${new URLSearchParams({url: page.url})}`;
  for (const input of document.querySelectorAll(".menu [name=url]")) input.value = page.url;
  const move = $(".move")?.elements;
  if (move && move.old.value !== page.name) [move.old.value, move.new.value] = [page.name, shortName(page)];
}

function previewMove(at, folder) {
  const form = $(".move"), old = shortName(at.page).replace(/\/$/, "");  // an index stands for its folder
  const path = folder + old.split("/").pop();
  choose(at);
  if (!form || path === old || folder === `${old}/`) return;
  form.elements.new.value = path;
  form.requestSubmit();
}

function onKey(event) {
  const siblings = chosen.parent?.children ?? [chosen], place = siblings.indexOf(chosen);
  const action = {
    ArrowDown: () => choose(siblings[place + 1] ?? chosen),
    ArrowUp: () => choose(siblings[place - 1] ?? chosen),
    ArrowRight: () => chosen.children.length ? choose(chosen.children[0]) : unfold(chosen),
    ArrowLeft: () => chosen.isOpen && chosen.parent ? fold(chosen) : choose(chosen.parent ?? chosen),
    Enter: () => chosen.page ? $("#visit").focus() : unfold(chosen),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function style() {
  const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  const filled = (line, fill) => ({"border-color": colour(line), "background-color": colour(fill)});
  return Object.entries({
    node: {
      shape: "round-rectangle", width: WIDTH, height: 26, label: "data(label)", "text-valign": "center",
      "font-size": 12.5, "font-family": "system-ui, sans-serif", color: colour("ink"), "border-width": 1,
      "overlay-opacity": 0, ...filled("edge", "paper"),
    },
    "node.list": {"font-weight": "bold"},
    "node.more": {color: colour("link"), ...filled("line", "card")},
    "node.linked": {"background-color": colour("tint")},
    "node.orphan": {"border-style": "dashed", ...filled("warn", "warn-tint")},
    "node.flawed": {"border-color": colour("bad"), "border-width": 1.5},
    "node.broken": {color: colour("bad"), ...filled("bad", "bad-tint")},
    "node.chosen": {"outline-width": 2, "outline-offset": 2, "outline-color": colour("link")},
    edge: {width: 1, "line-color": colour("edge"), "curve-style": "taxi", "taxi-direction": "rightward", "taxi-turn-min-distance": 2, events: "no"},
    "edge.broken": {"line-color": colour("bad"), "line-style": "dashed"},
  }).map(([selector, style]) => ({selector, style}));
}

async function start() {
  cy = cytoscape({container, style: style(), minZoom: .2, maxZoom: 1.5, autounselectify: true, boxSelectionEnabled: false});
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => cy.style(style()));
  container.addEventListener("keydown", onKey);
  cy.on("tap", "node", ({target}) => {
    const at = itemOf(target);
    container.focus({preventScroll: true});
    if (at === chosen && at.isOpen && at.parent) fold(at); else unfold(at);
  });

  let over = null;  // the folder under a page that is being dragged
  let isDragging = false;
  cy.on("drag", "node", () => { isDragging = true; });
  addEventListener("pointermove", ({clientX, clientY}) => {
    over?.classList.remove("over");
    over = isDragging ? document.elementFromPoint(clientX, clientY)?.closest("[data-folder]") : null;
    over?.classList.add("over");
  });
  cy.on("dragfree", "node", ({target}) => {
    isDragging = false;
    const {x, y} = target.position();
    const isUnder = node => node !== target && Math.abs(node.position("x") - x) < WIDTH / 2 && Math.abs(node.position("y") - y) < ROW / 2;
    const folder = over?.dataset.folder ?? cy.nodes(".page").filter(isUnder)[0]?.data("name").replace(/[^/]*$/, "");
    const at = itemOf(target);
    setTimeout(() => folder === undefined ? choose(at) : previewMove(at, folder));  // once the drag has let go
  });

  for (const button of document.querySelectorAll("[data-folder]")) {
    button.onclick = () => show({folder: button.dataset.folder}, button.textContent).then(() => container.focus());
  }
  for (const button of document.querySelectorAll("[data-list]")) {
    button.onclick = () => show({list: button.dataset.list}, button.dataset.list !== "start" && button.firstChild.textContent.trim());
  }
  $("#inbound").onclick = () => show({to: chosen.page.name}, `Links to ${chosen.page.name}`);
  $("#reroot").onclick = () => show({page: chosen.page.name});
  $("#navigation").onchange = () => returnTo(structuredClone(currentPlace()));
  $("#filter").onsubmit = event => {
    event.preventDefault();
    const q = event.target.elements.q.value.trim();
    show(q ? {q} : {list: "start"}, q && `“${q}”`);
  };

  const place = recall(PLACE);
  $("#navigation").checked = Boolean(place?.navigation);
  $("#filter").elements.q.value = place?.view.question.q ?? "";
  await (place ? returnTo(place) : show({list: "start"}));
  if (location.hash && location.hash !== "#main") {  // where a move has put a page
    await goTo(decodeURIComponent(location.hash.slice(1)));
    history.replaceState(null, "", location.pathname);
  }
  restoreFields();
  addEventListener("pagehide", () => note(PLACE, currentPlace()));
}

if (container) start();
