// Answers ?name=NAME on a static host, from the files that were exported beside this page.
(async ({site, start, list}) => {
  const query = new URLSearchParams(location.search);
  const go = target => location.replace(target.includes("#") ? target : target + location.hash);
  const follow = target => go(/^(https?:|ftp:|\/)/.test(target) ? target : site + target);
  const show = (id, text) => { document.getElementById(id).textContent = text; };
  const load = async file => {
    const response = await fetch(file);
    if (!response.ok) throw new Error(`${file} answered ${response.status}`);
    return response;
  };

  const asked = query.get("name");
  if (!asked) return [...query.keys()].some(key => key.toLowerCase() === "list") ? go(list) : follow(start);
  const name = asked.replace(/(^|\/)(?=#|$)/, "$1index.html");
  const find = (names, wanted) => {
    if (names.has(wanted)) return names.get(wanted);
    const alike = [...names.keys()].filter(other => other.toLowerCase() === wanted.toLowerCase());
    return alike.length === 1 ? names.get(alike[0]) : undefined;
  };

  try {
    const lines = (await (await load("frags.txt")).text()).split(/\r?\n/).filter(Boolean);
    const targets = new Map(lines.map(line => line.split("\t")).map(([key, to]) => [decodeURIComponent(key), to]));
    if (targets.has(name)) return follow(targets.get(name));
    const others = new Map(await (await load("-/others.json")).json());
    const bare = asked.replace(/\/$/, "");
    const other = others.get(name) ?? (find(targets, bare) ? undefined : find(others, bare));
    const target = other ? other.target : find(targets, bare) ?? find(targets, name);
    if (target) return follow(target);
    const [page, ...fragment] = name.split("#");
    if (!other && fragment.length && targets.has(page)) {
      return follow(`${targets.get(page).split("#")[0]}#${encodeURIComponent(fragment.join("#"))}`);
    }

    show("headline", other ? other.headline : "There is no such name");
    show("story", other ? other.story : `This site has nothing called ${asked}.`);
    for (const [successor, description] of other?.successors ?? []) {
      const item = document.getElementById("suggestions").appendChild(document.createElement("li"));
      const link = item.appendChild(document.createElement("a"));
      link.href = "?name=" + encodeURIComponent(successor);
      link.textContent = successor;
      item.appendChild(document.createElement("span")).textContent = description;
      document.getElementById("offer").hidden = false;
    }
  } catch (error) {
    show("headline", "The names could not be loaded");
    show("story", `${error.message}. Please try again.`);
  }
})(document.currentScript.dataset);
