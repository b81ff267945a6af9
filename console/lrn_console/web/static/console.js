// Conveniences. Every page but the map works without them.

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    // There is no clipboard on plain HTTP, except on this machine.
    if (!navigator.clipboard) return prompt("The LRN:", button.dataset.copy);
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
    setTimeout(() => { button.textContent = "Copy LRN"; }, 1500);
  });
}

// A page is never cached, so the browser forgets what was typed. This keeps it for the life of the tab.
const address = location.pathname + location.search;
const recall = key => JSON.parse(sessionStorage.getItem(key));
const note = (key, value) => sessionStorage.setItem(key, JSON.stringify(value));
const fields = () => [...document.querySelectorAll("main :is(input[name], select):not([type=hidden], [type=password])")];
const isTick = field => ["checkbox", "radio"].includes(field.type);
const keyOf = field => isTick(field) ? `${field.name}=${field.value}` : field.name;
const folds = () => [...document.querySelectorAll("details")];

const left = recall(`page ${address}`), {to, by} = recall("going") ?? {};
const hasActed = to === address && by === "form";
const isRefused = hasActed && Boolean(document.querySelector("[role=alert]"));
const isBack = isRefused || (to === address && by === "back") || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
note("going", null);

function restoreFields() {
  if (!isBack || !left) return;
  for (const field of fields().filter(field => keyOf(field) in left.values && field.type !== "search")) {
    field[isTick(field) ? "checked" : "value"] = left.values[keyOf(field)];
  }
}

restoreFields();
if (left && (isBack || hasActed)) {
  if (isBack) folds().forEach((fold, at) => { fold.open = left.open[at] ?? fold.open; });
  scrollTo(0, left.scroll);
}
addEventListener("pagehide", () => {
  if (document.querySelector(".sign-in, [data-job]")) return;  // they stand in for the page at this address
  const values = Object.fromEntries(fields().map(field => [keyOf(field), isTick(field) ? field.checked : field.value]));
  note(`page ${address}`, {values, open: folds().map(fold => fold.open), scroll: scrollY});
});
addEventListener("submit", ({target}) => {
  if (target.matches(".sign-in")) note("going", {to: target.elements.back.value, by: "back"});
  else if (target.method === "post") note("going", {to: address, by: "form"});
});
for (const link of document.querySelectorAll("[data-back]")) {
  link.addEventListener("click", event => {
    if (link.dataset.back !== "history" || history.length < 2) return note("going", {to: link.pathname + link.search, by: "back"});
    event.preventDefault();
    history.back();
  });
}

// The outline is filtered in place, since a page of it that was not sent would lose its ticks.
const finder = document.querySelector("#find-part");
if (finder) {
  finder.parentElement.hidden = false;
  finder.addEventListener("keydown", event => event.key === "Enter" && event.preventDefault());
  finder.addEventListener("input", () => {
    const words = finder.value.toLowerCase().split(/\s+/);
    for (const item of document.querySelectorAll(".outline li")) {
      item.hidden = !words.every(word => item.textContent.toLowerCase().includes(word));
    }
  });
}

document.querySelector(".outline")?.addEventListener("change", ({target}) => {
  const item = target.closest("li");
  const isPart = other => other && Number(other.dataset.level) > Number(item.dataset.level);
  for (let part = item.nextElementSibling; isPart(part); part = part.nextElementSibling) {
    const box = part.querySelector("[type=checkbox]");
    if (box) box.checked = target.checked;
  }
});

// A key presses the button, or enters the box, that says it has that key.
addEventListener("keydown", event => {
  if (event.key === "Escape" && event.target.matches("[aria-keyshortcuts]")) event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input, textarea, select")) return;
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus(); else control.click();
});

const job = document.querySelector("[data-job]");
if (job) follow(job.querySelector("[role=status]"), job.querySelector("progress"));

async function follow(status, bar) {
  const response = await fetch(job.dataset.job, {headers: {Accept: "application/json"}}).catch(() => null);
  if (!response) return status.textContent = "The console has stopped. Start it again with lrn console.";
  const {over, task, done, total} = response.ok ? await response.json() : {over: true};
  if (over) return location.reload();
  const counted = done ? ` ${done.toLocaleString()}${total ? ` of ${total.toLocaleString()}` : ""}` : "…";
  status.textContent = task + counted;
  if (total) bar.value = done / total; else bar.removeAttribute("value");
  setTimeout(follow, 200, status, bar);
}
