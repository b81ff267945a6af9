version: 1
base: ../site
lrn: https://www.agri.test/lrn/DOCS
exclude: [drafts/]
unnamed: [search.html]
history: true
protect: [index.html]
host: {clean_urls: true}
watch: {every: 12h, lost_after: 2 weeks}
names:
  Swine: animals.html#pigs
rules:
  - {prefix: releases/, to: "https://files.agri.test/v", status: 301}
tests:
  - {from: releases/2, to: "https://files.agri.test/v2"}
