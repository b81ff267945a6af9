// Sends a reader who came by an old deep link to where its section went.
// It is served with its lines joined: end every statement, and keep comments on lines of their own.
(({routes, otherwise}) => {
  const forward = () => {
    const here = new URL(location.href);
    const from = here.searchParams.get("lrn-from");
    let id = here.hash.slice(1);
    try { id = decodeURIComponent(id); } catch {}
    const exists = document.getElementById(id) || [...document.anchors].some(a => a.name === id);
    const find = wanted => routes.find(([page, old]) => old === wanted && (from === null || page === from));
    const route = from === null ? id && !exists && find(id) : find(id) || (!exists && find(""));
    here.searchParams.delete("lrn-from");
    const fallback = otherwise ? otherwise + (otherwise.includes("#") ? "" : here.hash) : from !== null && here;
    // replace() leaves no entry in the history, so Back still leads to where the reader was.
    if (route || fallback) location.replace(new URL(route ? route[2] : fallback, here));
  };
  addEventListener("DOMContentLoaded", forward);
  addEventListener("hashchange", forward);
})(JSON.parse(document.currentScript.dataset.weblinker));
