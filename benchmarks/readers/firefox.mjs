// Drives one tab of Firefox through WebDriver BiDi: node firefox.mjs PACKAGES EXECUTABLE
// Each line of input is [method, argument] in JSON, and is answered by a line.
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";

const [packages, executablePath] = process.argv.slice(2);
const puppeteer = createRequire(join(packages, "package.json"))("puppeteer-core");
const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: 180_000 });
const tab = await browser.newPage();

for await (const line of createInterface({ input: process.stdin })) {
  const [method, argument] = JSON.parse(line);
  const answer = await tab[method](argument).then(
    (value) => ({ value: method === "evaluate" ? value : null }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(answer));
}
await browser.close();
