# For .github/workflows/ in the repository of a site. Published means committed on main:
# a pull request only checks, and one job after the merge commits the table.
#
# Set the repository variable WEBLINKER to what pip should install (a git URL or a wheel), and
# replace `make html`, DOCS and build/html with your own.
name: Publish

on:
  pull_request:
  push:
    branches: [main]

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # so that a build sees names that a revert took out
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install "$WEBLINKER"
        env:
          WEBLINKER: ${{ vars.WEBLINKER }}
      - run: make html
      - name: No name may be lost without a decision
        run: lrn build --dry-run --strict

  publish:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    concurrency: publish # one at a time, so that each starts from the last one's table
    permissions:
      contents: write
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install "$WEBLINKER"
        env:
          WEBLINKER: ${{ vars.WEBLINKER }}
      - run: make html
      # A deploy that cannot commit runs `lrn build --frozen` in place of this step.
      - name: Commit the table
        run: |
          lrn build
          git add infostructures/*.names infostructures/*.prints
          git diff --cached --quiet && exit
          git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
            commit --message "Publish names"
          git push
      - run: lrn export static DOCS -o build/html
      - uses: actions/upload-pages-artifact@v3
        with:
          path: build/html
      - uses: actions/deploy-pages@v4
