// What a reader sees, once the page has loaded and has not changed for `quiet` milliseconds.
async (quiet) => {
  const inView = (element) => {
    const { top, bottom, height } = element.getBoundingClientRect();
    return height > 0 && top > -2 && bottom <= innerHeight;
  };
  // Headings may repeat, so a section is known by its first paragraph.
  const opening = (heading) => (heading.closest("header") ?? heading).nextElementSibling?.textContent.trim();
  const look = () => {
    const headings = [...document.querySelectorAll("h1, h2")];
    const notice = document.querySelector("#weblinker-notice[role=alert]");
    const app = document.querySelector("#app");
    return JSON.stringify({
      url: location.href,
      document: performance.timeOrigin,
      // Docusaurus and VitePress may scroll, or draw another page, when they take over.
      ready:
        document.readyState === "complete" &&
        document.documentElement.dataset.hasHydrated !== "false" &&
        (!app || "__vue_app__" in app),
      scroll: Math.round(scrollY),
      openings: headings.map(opening),
      in_view: headings.filter(inView).map((heading) => [heading.textContent.trim(), opening(heading)]),
      notice: Boolean(notice) && inView(notice),
      gone: Boolean(document.body?.textContent.includes("This is no longer here")),
      has_links: [...document.links].some((link) => link.textContent === "Link 0"),
    });
  };
  let seen = look();
  for (let still = 0; still < quiet; still += 50) {
    await new Promise((resolve) => setTimeout(resolve, 50));
    const now = look();
    if (now !== seen) [seen, still] = [now, -50];
  }
  return JSON.parse(seen);
}
