// What forward.js and lookup.js share. Each is served with this before it, and with its lines joined:
// end every statement, and keep comments on lines of their own.
const script = document.currentScript;
const ours = new URL("./", script.src);
const names = new URL("../", ours);
const root = new URL(script.dataset.weblinker, ours);
const ORIGIN = "lrn-from";

const decode = text => {
  try { return decodeURIComponent(text); } catch { return text; }
};
const encodePath = path => path.split("/").map(encodeURIComponent).join("/");
const stemOf = address => address.replace(/(\.html)?((^|\/)index\.html?|\/)?$/, "");
const below = folder => {
  const path = decode(location.pathname), start = decode(folder.pathname);
  // Some hosts turn an address into small letters.
  return `${path}/`.toLowerCase().startsWith(start.toLowerCase()) ? path.slice(start.length) : null;
};
const load = async file => {
  const response = await fetch(new URL(file, ours), {cache: "no-cache"});
  if (!response.ok) throw new Error(`${file} answered ${response.status}`);
  return response.json();
};

// A browser takes `:~:text=` out of `location`. Chromium leaves it in the address that was loaded.
const [loaded] = performance.getEntriesByType("navigation");
let directive = loaded?.name.match(/#.*?(:~:.*)/)?.[1] ?? "";
const wanted = () => decode(location.hash.slice(1) || directive);

// Each route is [old page, old fragment, URL] or, for a lost section, [page, fragment, "", message, links].
// `page` may come from the query, so it must not lead to some other file of the host.
const routesAt = async page => page.split("/").includes("..") ? []
  : load(`anchors/${encodePath(page.replace("?", "/-/"))}.json`).catch(() => []);
const routeFor = (routes, fragment, page) =>
  routes.find(([origin, old]) => old === fragment && (page === undefined || origin === page));

// Where the reader was, while a router shows an address that no server was asked for.
let routedFrom;

// replace() leaves no entry in the history, so Back still leads to where the reader was.
const go = (target, query) => {
  const url = new URL(target, root);
  if (!url.search) url.search = query;
  if (routedFrom && url.pathname !== routedFrom.pathname) {
    // This makes it a real load. Back must not bring this document again as the router has left it.
    history.replaceState(null, "", routedFrom);
    addEventListener("pageshow", () => location.reload());
  }
  location.replace(url);
  return url;
};

// Sends on a reader who asked for `page`, which is now at `target`: to their section, wherever that went.
const send = async (page, target, query) => {
  const route = page && wanted() && routeFor(await routesAt(page), wanted(), page);
  const [address] = target.split("#");
  if (route?.[2]) return go(route[2], query);
  if (route && new URL(target, root).origin === root.origin) {
    return go(address + location.hash, `${query}${query && "&"}${ORIGIN}=${encodeURIComponent(page)}`);
  }
  return go(target === address ? target + (location.hash || (directive && "#")) + directive : target, query);
};

const add = (parent, tag, text = "") => parent.appendChild(Object.assign(document.createElement(tag), {textContent: text}));
const dismiss = () => document.getElementById("weblinker-notice")?.remove();
let noticedAt;

// Styles are set from here, which every Content-Security-Policy allows.
const notify = (message, links) => {
  dismiss();
  noticedAt = location.href;
  const box = document.createElement("div");
  box.id = "weblinker-notice";
  box.lang = "en";
  box.setAttribute("role", "alert");
  box.style.cssText = "position:fixed;z-index:2147483647;inset:auto 12px 12px;max-width:640px;margin:auto;"
    + "padding:14px 52px 14px 16px;border:1px solid #8a6d00;border-radius:8px;background:#fff8dc;color:#222;"
    + "font:16px/1.5 system-ui,sans-serif;box-shadow:0 2px 12px #0005;overflow-wrap:anywhere";
  box.append(message);
  for (const [url, title] of links) {
    const link = add(add(box, "div"), "a", title);
    link.href = new URL(url, root);
    link.style.cssText = "color:#0645ad;text-decoration:underline";
    link.onclick = dismiss;
  }
  const close = add(box, "button", "\xd7");
  close.setAttribute("aria-label", "Close this notice");
  close.style.cssText = "position:absolute;top:4px;right:4px;width:44px;height:44px;border:0;background:none;"
    + "color:inherit;font-size:24px;cursor:pointer";
  close.onclick = dismiss;
  box.onkeydown = event => event.key === "Escape" && dismiss();
  document.body.append(box);
};

const whenParsed = act => document.readyState === "loading" ? addEventListener("DOMContentLoaded", act) : act();
