// On a static host, does what the resolver would: answers a name, suggests others, and searches the list.
// It runs in the look-up page and in 404.html. lookup/searching.py has the same rules, and the reasons.
const SUGGESTIONS = 5, SHOWN = 500, WORDS = 10;
const isOurPage = () => document.getElementById("weblinker-headline") !== null;
const show = (id, text) => { document.getElementById(`weblinker-${id}`).textContent = text; };
const lrnOf = entry => `${names}?name=${encodeURIComponent(entry.name)}`;
const linkTo = entry => entry.url ? new URL(entry.url, root).href : lrnOf(entry);
const leafOf = stem => stem.slice(stem.lastIndexOf("/") + 1);
const plain = text => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase()
  .replace(/\u00df/g, "ss").replace(/\u03c2/g, "\u03c3").replace(/[\u2018\u2019]/g, "'");

// Optimal string alignment: a letter added, dropped, changed, or swapped with the next.
const distance = (a, b) => {
  let before, last = Array.from({length: b.length + 1}, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) row[j] = Math.min(row[j], before[j - 2] + 1);
    }
    [before, last] = [last, row];
  }
  return last[b.length];
};

const unlikeness = (asked, name) => {
  const stem = stemOf(asked), other = stemOf(name), most = Math.max(1, stem.length * 0.4);
  const slips = (a, b, limit) => Math.abs(a.length - b.length) > limit ? Infinity : distance(a, b);
  const edits = Math.min(slips(stem, other, most), slips(asked, name, 1) <= 1 ? 1 : Infinity);
  const leaf = leafOf(stem), leafEdits = slips(leaf, leafOf(other), 1);
  return Math.min(
    edits <= most ? edits : Infinity,
    leaf && leafEdits <= (leaf.length > 3 ? 1 : 0) ? 2.5 + leafEdits : Infinity,
    stem.length > 2 && other.includes(stem) ? 4 : Infinity,
  );
};

const suggestions = (entries, typed) => {
  const asked = typed.toLowerCase(), seen = new Set();
  return entries.filter(entry => !entry.isHidden)
    .map(entry => ({entry, name: entry.name.toLowerCase()}))
    .map(one => ({...one, score: unlikeness(asked, one.name)}))
    .filter(one => one.score < Infinity)
    .map(one => ({...one, edits: distance(asked, one.name), isShort: one.entry.isPath ? 0 : 1}))
    .sort((a, b) => a.score - b.score || (/[./]/.test(asked) ? a.isShort - b.isShort : 0) || a.edits - b.edits || (a.name < b.name ? -1 : 1))
    .map(one => one.entry)
    .filter(entry => !seen.has(linkTo(entry)) && seen.add(linkTo(entry)))
    .slice(0, SUGGESTIONS);
};

const readings = query => {
  const text = plain(query).trim();
  const words = text.split(/[\s"\u201c\u201d]+/).map(word => word.replace(/^'+|'+$/g, "")).filter(Boolean).slice(0, WORDS);
  if (words.length !== 1 || !/[/#]|\.html$/.test(text)) return [words];
  const [address, fragment] = words[0].split("#");
  const [path, parameters = ""] = address.split("?");
  const name = new URLSearchParams(parameters).get("name");
  const parts = stemOf(plain(name ?? decode(path))).split("/").filter(Boolean).slice(-WORDS);
  const tails = parts.map((_, at) => parts.slice(at).join("/"));
  const sections = fragment ? tails.map(tail => `${tail}#${plain(decode(fragment))}`) : [];
  return [words[0], ...sections, ...tails].map(word => [word]);
};

const search = (entries, query) => {
  const listed = entries.filter(entry => entry.words);
  const found = readings(query).map(words => listed.filter(entry => words.every(word => entry.words.includes(word))));
  return found.find(some => some.length) ?? [];
};

const tell = (headline, message, heading, entries) => {
  if (!isOurPage()) {
    const links = entries.map(entry => [linkTo(entry), entry.title || entry.name]);
    return entries.length && notify(`${message} ${heading}`, links);
  }
  document.title = headline;
  show("headline", headline);
  show("message", message);
  show("offer", entries.length ? heading : "");
  for (const entry of entries.slice(0, SHOWN)) {
    const item = add(document.getElementById("weblinker-rows"), "li");
    const link = add(item, "a");
    link.href = linkTo(entry);
    add(link, "code", entry.name);
    add(item, "span", entry.title);
  }
};

const find = (entries, asked) => {
  const index = asked.replace(/(^|\/)$/, "$1index.html"), bare = asked.replace(/\/$/, "");
  const spellings = [asked, index, bare, `${bare}.html`, `${bare}/index.html`];
  for (const fold of [text => text, text => text.toLowerCase()]) {
    for (const spelling of spellings.map(fold)) {
      const alike = entries.filter(entry => fold(entry.name) === spelling);
      if (alike.length === 1) return alike[0];
    }
  }
};

const answer = (entries, asked, isName, query) => {
  // An imported redirect may do no more than mend the spelling, and must not be applied to its result.
  const leadsHere = entry => new URL(entry.url, root).href.split(/[?#]/)[0] === location.origin + location.pathname;
  const known = isName ? entries : entries.filter(entry => entry.isPath && (!entry.url || (entry.isOld && !leadsHere(entry))));
  let entry = find(known, asked);
  if (!entry && asked.includes("#") && (entry = find(known, asked.slice(0, asked.lastIndexOf("#"))))) {
    history.replaceState(null, "", `#${encodeURIComponent(asked.slice(asked.lastIndexOf("#") + 1))}`);
  }
  if (entry?.url) return send(entry.page, entry.url, entry.isPath ? query : "");
  if (entry) return tellOfAbsent(entries, entry);
  const headline = isName ? "There is no such name" : "There is nothing at this address";
  tell(headline, `Nothing here is called ${asked}.`, "Did you mean one of these?", suggestions(entries, asked));
};

// A page may be lost while some of its sections live on.
const tellOfAbsent = async (entries, entry) => {
  const route = entry.page && wanted() && routeFor(await routesAt(entry.page), wanted(), entry.page);
  if (route?.[2]) return go(route[2], "");
  const offered = entry.successors.map(name => entries.find(other => other.name === name)).filter(Boolean);
  tell(entry.headline, entry.message, "You may find it here", offered);
};

const main = async () => {
  const parameters = new URLSearchParams(location.search), words = parameters.get("q")?.trim();
  const name = below(names), isLookUp = name !== null && !stemOf(name);
  for (const link of document.querySelectorAll("[data-weblinker-href]")) {
    link[link.href ? "href" : "action"] = new URL(link.dataset.weblinkerHref, root);
  }
  if (isLookUp && !parameters.get("name") && !words) {
    const isList = [...parameters.keys()].some(key => key.toLowerCase() === "list");
    return isList ? go(new URL("list.html", ours), "") : send("", script.dataset.start, "");
  }
  if (below(root) === null || (!isOurPage() && /^404(\.html)?$/.test(below(root)))) return;
  try {
    const entries = await load("names.json");
    if (!isLookUp) return answer(entries, name ?? below(root), name !== null, location.search.slice(1));
    if (!words) return answer(entries, parameters.get("name"), true, "");
    const found = search(entries, words), count = `${found.length} ${found.length === 1 ? "name" : "names"}`;
    document.querySelector("[name=q]").value = words;
    const message = found.length ? `${count} with \u201c${words}\u201d` : "No name has all of those words. Try fewer.";
    tell("Names", message, found.length > SHOWN ? `The first ${SHOWN}` : "", found);
  } catch (error) {
    tell("The names could not be loaded", `${error.message}. Please try again.`, "", []);
  }
};

whenParsed(main);
