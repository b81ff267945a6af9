// Serves a folder with a host's own published code: node hosts.mjs PACKAGES KIND SITE PORT
// A rule that the host would reject stops it from starting.
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";

const [packages, kind, site, port] = process.argv.slice(2);
const require = createRequire(join(packages, "package.json"));
const packaged = (path) => join(packages, "node_modules", path);
const serveFiles = require("serve-handler");
const { contentType } = require("mime-types");

const isFile = (path) => existsSync(join(site, path)) && statSync(join(site, path)).isFile();
const read = (path, otherwise) => (isFile(path) ? readFileSync(join(site, path), "utf8") : otherwise);
const typeOf = (path) => contentType(path.split("/").pop()) || "application/octet-stream";

function refuse(errors) {
  if (errors.length) throw new Error(`${kind} rejects: ${JSON.stringify(errors.map((e) => e.message))}`);
}

// Netlify and Vercel pass the query on at their edge, whose code is not published.
function redirect(response, status, target, url) {
  const location = new URL(target, url);
  location.search ||= url.search;
  response.writeHead(status, { location: location.href }).end();
}

function send(response, status, path) {
  if (!isFile(path)) return response.writeHead(404, { "content-type": "text/plain" }).end("Not found");
  response.writeHead(status, { "content-type": typeOf(path) }).end(readFileSync(join(site, path)));
}

async function cloudflare() {
  const shared = (path) => import(packaged(`@cloudflare/pages-shared/dist/${path}.js`));
  const { generateHandler } = await shared("asset-server/handler");
  const { createMetadataObject } = await shared("metadata-generator/createMetadataObject");
  // The parser is bundled in miniflare, which pages-shared depends on, but is not exported.
  const bundle = readFileSync(packaged("miniflare/dist/src/index.js"), "utf8");
  const start = (name) => bundle.indexOf(`// ../workers-shared/utils/configuration/${name}.ts`);
  const parser = bundle.slice(start("constants"), start("constructConfiguration"));
  const redirects = new Function(`${parser}; return parseRedirects`)()(read("_redirects", ""));
  refuse(redirects.invalid);
  const metadata = createMetadataObject({ redirects });

  return async (request, response, url) => {
    const answer = await generateHandler({
      request: new Request(url, { method: request.method, headers: request.headers }),
      metadata,
      logError: console.error,
      findAssetEntryForPath: async (path) => (isFile(path) ? path : null),
      getAssetKey: (path) => path,
      negotiateContent: () => ({ encoding: null }),
      fetchAsset: async (path) => ({ body: readFileSync(join(site, path)), contentType: typeOf(path) }),
    });
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    response.end(Buffer.from(await answer.arrayBuffer()));
  };
}

// The parser and the matcher are Netlify's. Files, and their shadowing of rules, are as documented.
async function netlify() {
  const { parseAllRedirects } = await import(require.resolve("@netlify/redirect-parser"));
  const { redirects, errors } = await parseAllRedirects({ redirectsFiles: [join(site, "_redirects")] });
  refuse(errors);
  const rules = redirects.map(({ from, query, ...rest }) => ({ ...rest, origin: from, params: query }));
  const matcher = rules.length ? await require("netlify-redirector").parseJSON(JSON.stringify(rules), {}) : null;

  return (request, response, url) => {
    const path = decodeURIComponent(url.pathname);
    const bare = path.replace(/\/$/, "");
    const file = [path, `${bare}.html`, `${bare}/index.html`].find(isFile);
    const asked = { scheme: "http", host: url.hostname, path: url.pathname, query: url.search.slice(1) };
    const rule = matcher?.match({ ...asked, getHeader: () => "", getCookie: () => "" });
    if (rule && (rule.force || !file)) {
      const isRedirect = rule.status >= 300 && rule.status < 400;
      return isRedirect ? redirect(response, rule.status, rule.to, url) : send(response, rule.status, rule.to);
    }
    if (!file) return send(response, 404, "404.html");
    const pretty = file === path ? path : file === `${bare}.html` ? bare : `${bare}/`;
    return pretty === path ? send(response, 200, file) : redirect(response, 301, encodeURI(pretty), url);
  };
}

// routing-utils compiles vercel.json as a deployment does. serve-handler has only the files to serve,
// since its own redirects know no `statusCode`, and drop the query.
function vercel() {
  const settings = JSON.parse(read("vercel.json", "{}"));
  const { routes, error } = require("@vercel/routing-utils").getTransformedRoutes(settings);
  refuse(error ? [error] : []);

  return (request, response, url) => {
    for (const { src, status, headers } of routes ?? []) {
      const match = status && new RegExp(src).exec(url.pathname);
      if (!match) continue;
      return redirect(response, status, headers.Location.replace(/\$(\d)/g, (_, n) => match[n] ?? ""), url);
    }
    // Vercel serves a folder's index whatever cleanUrls says; serve-handler must be told.
    const index = join(decodeURIComponent(url.pathname), "index.html");
    const rewrites = !settings.cleanUrls && isFile(index) ? [{ source: "**", destination: index }] : [];
    const cleanUrls = Boolean(settings.cleanUrls);
    return serveFiles(request, response, { public: site, directoryListing: false, etag: true, cleanUrls, rewrites });
  };
}

const answer = await { cloudflare, netlify, vercel }[kind]();
createServer((request, response) => answer(request, response, new URL(request.url, `http://127.0.0.1:${port}`)))
  .listen(port, "127.0.0.1");
