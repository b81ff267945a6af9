// Takes a reader who came by an old link to where its section went, or says what became of it.
const {page, to, bare, named, copy, queries} = script.dataset;
const firstPath = location.pathname;
const element = id => document.getElementById(id) || document.getElementsByName(id)[0];
const query = () => location.search.slice(1).split("&").filter(part => !part.startsWith(ORIGIN + "=")).join("&");

// A router may still be drawing the page, and then scroll to its top. So hold on, until the reader moves.
const keepInView = id => {
  const timer = setInterval(() => element(id)?.scrollIntoView({behavior: "instant"}), 100);
  const stop = () => clearInterval(timer);
  setTimeout(stop, 1500);
  for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, stop, {once: true});
};

const follow = ([, , target, message, links]) => {
  if (!target) return notify(message, links);
  const url = go(target, query());
  if (url.href === location.href) keepInView(decode(url.hash.slice(1)));
};

// The page is drawn, so an id that it has needs no help, unless the reader asked for another page.
const onArrival = async () => {
  const here = location.href, fragment = wanted();
  const origin = new URLSearchParams(location.search).get(ORIGIN);
  if (origin === null && (!fragment || element(fragment))) return;
  const routes = page || origin ? await routesAt(origin ?? page) : [];
  if (location.href !== here) return;
  if (origin !== null) history.replaceState(history.state, "", location.pathname + (query() && "?") + query() + location.hash);
  const route = routeFor(routes, fragment, origin ?? page)
    ?? (origin === null ? routeFor(routes, fragment) : !element(fragment) && routeFor(routes, "", origin));
  if (route) follow(route);
};

// A router has changed the address, and asks no server. What it draws comes later, so only the tables can tell.
let oldPages;
const onRouted = async () => {
  const here = location.href, address = below(root);
  if (address === null) return;
  if (below(names) !== null && names.href !== root.href) return go(here, "");
  oldPages ??= load("pages.json").then(entries => new Map(entries), () => new Map());
  const {target, isLost, pages = []} = (await oldPages).get(stemOf(address)) ?? {};
  if (location.href !== here) return;
  if (isLost) return go(here, "");
  if (target) return send(pages[0], target, query());
  for (const origin of wanted() ? pages : []) {
    const route = routeFor(await routesAt(origin), wanted(), origin);
    if (route && location.href === here) return follow(route);
  }
};

const watch = () => {
  const dismissIfElsewhere = () => location.href === noticedAt || dismiss();
  const onChange = async was => {
    directive = "";
    dismissIfElsewhere();
    const isSamePage = location.pathname === was.pathname;
    if (isSamePage && element(wanted())) return;
    if (isSamePage && was.pathname === firstPath) return onArrival();
    if (!isSamePage) routedFrom = was;
    await onRouted();
    if (routedFrom === was) routedFrom = null;
  };
  const {pushState} = history;
  history.pushState = function (...values) {
    const was = new URL(location);
    pushState.apply(this, values);
    onChange(was);
  };
  addEventListener("hashchange", () => onChange(new URL(location)));
  addEventListener("popstate", dismissIfElsewhere);
  whenParsed(onArrival);
};

const leave = async () => {
  // The page may have moved back since the browser stored this stub. Unless that is renewed, two stubs make a circle.
  if (!loaded?.transferSize) await fetch(location, {cache: "no-cache"}).catch(() => null);
  send(page, to, named === undefined ? query() : "");
};

// `guide.html` and `guide/index.html` are one address on some hosts. There, this copy stands in for the page.
const leaveUnlessStandingIn = async () => {
  const arrival = await fetch(new URL(copy, root), {method: "HEAD"}).catch(() => null);
  return arrival && new URL(arrival.url).pathname === location.pathname ? watch() : leave();
};

// Chromium scrolls to quoted text once for each click, and a stub that finished loading would use that up.
if (to && !copy && directive) stop();

const start = () => {
  if (to === undefined) watch();
  else if (copy) leaveUnlessStandingIn();
  // A host may answer the short name `news` with the stub of the path `news.html`.
  else if (bare && !location.pathname.endsWith(".html")) go(bare + location.hash, "");
  else leave();
};

// A static host gives one file for every query, so `?p=12` is forwarded from here.
const leaveByQuery = async () => {
  const asked = new URLSearchParams(location.search);
  const routes = await load(`queries/${encodePath(queries)}.json`).catch(() => []);
  const route = routes.find(([parameters]) => parameters.every(([key, value]) => asked.get(key) === value));
  if (!route) return start();
  const [parameters, oldPage, target] = route;
  for (const [key] of parameters) asked.delete(key);
  send(oldPage, target, asked.toString());
};

if (queries && location.search) leaveByQuery();
else start();
