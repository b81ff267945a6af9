// Drives one tab of Firefox through WebDriver BiDi: node firefox.mjs PACKAGES EXECUTABLE
// Each line of input is [method, argument] in JSON, and is answered by a line.
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";

const [packages, executablePath] = process.argv.slice(2);
const puppeteer = createRequire(join(packages, "package.json"))("puppeteer-core");
const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: 180_000 });
const tab = await browser.newPage();

// Firefox never answers for a script whose page was left meanwhile.
let abandon = () => {};
tab.on("framenavigated", () => abandon());
const evaluate = (script) =>
  new Promise((resolve, reject) => {
    abandon = () => reject(new Error("the page was left"));
    setTimeout(abandon, 3000).unref();
    tab.evaluate(script).then(resolve, reject);
  });

for await (const line of createInterface({ input: process.stdin })) {
  const [method, argument] = JSON.parse(line);
  const answer = await (method === "evaluate" ? evaluate(argument) : tab[method](argument).then(() => null)).then(
    (value) => ({ value }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(answer));
}
await browser.close();
