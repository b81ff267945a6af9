// What a reader sees.
() => {
  const inView = (element) => {
    const { top, bottom, height } = element.getBoundingClientRect();
    return height > 0 && top > -2 && bottom <= innerHeight;
  };
  // Headings may repeat, so a section is known by its first paragraph.
  const opening = (heading) => (heading.closest("header") ?? heading).nextElementSibling?.textContent.trim();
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
}
