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

document.querySelector("[data-back]")?.addEventListener("click", event => {
  if (history.length < 2) return;
  event.preventDefault();
  history.back();
});

document.querySelector(".outline")?.addEventListener("change", ({target}) => {
  const item = target.closest("li");
  const isPart = other => other && Number(other.dataset.level) > Number(item.dataset.level);
  for (let part = item.nextElementSibling; isPart(part); part = part.nextElementSibling) {
    const box = part.querySelector("[type=checkbox]");
    if (box) Object.assign(box, {checked: target.checked, disabled: !target.checked});
  }
});

// A key presses the button, or enters the box, that says it has that key.
addEventListener("keydown", event => {
  if (event.key === "Escape" && event.target.matches("[aria-keyshortcuts]")) event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input, textarea")) return;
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
