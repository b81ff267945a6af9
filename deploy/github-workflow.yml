# For .github/workflows/ in the repository of a site on GitHub Pages. Edit the first four lines of `env`.
# Published means committed on main: a pull request only checks, and one job after the merge commits the table,
# if names have changed. An edit to prose leaves it as it is.
#
# If main is protected, that job opens a pull request with the table. Turn on "Allow GitHub Actions to
# create and approve pull requests" for that. The site is deployed meanwhile, without its newest names.
name: Publish

on:
  pull_request:
  push:
    branches: [main]

# Plain values, since a fork's pull request gets no variables or secrets.
env:
  WEBLINKER: git+https://example.org/weblinker.git # what pip installs: a git URL, or a wheel
  GENERATE: make html # installs and runs your generator
  SITE: build/html # where that writes
  NAME: DOCS
  LRN_DIR: infostructures
  LRN_FROZEN: "1" # so that the MkDocs plug-in and the Sphinx extension leave minting to `lrn build`

permissions:
  contents: read

# One at a time, so that each starts from the last one's table.
concurrency: publish-${{ github.ref }}

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # so that a build sees names that a revert took out
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install "$WEBLINKER"
      - run: bash -ec "$GENERATE"
      - name: No loss may await a decision
        shell: bash # which fails if any part of a pipe does
        run: lrn build "$NAME" --dry-run --strict --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
      - name: No link may be broken
        run: |
          lrn build "$NAME" --frozen
          lrn check "$NAME" --format github

  names:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install "$WEBLINKER"
      - run: bash -ec "$GENERATE"
      - run: lrn build "$NAME"
      - name: Commit the table, or else propose it
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: weblinker-names
        run: |
          git add "$LRN_DIR"
          if git diff --cached --quiet; then exit; fi
          git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
            commit --message "Publish names"
          if git push origin HEAD:main; then exit; fi

          # If main has moved on, the run for that push will name it.
          git fetch origin main
          if [ "$(git rev-parse FETCH_HEAD)" != "$(git rev-parse HEAD~)" ]; then exit; fi

          git push --force origin "HEAD:refs/heads/$BRANCH"
          open=$(gh pr list --head "$BRANCH" --json isCrossRepository --jq '.[] | select(.isCrossRepository | not)')
          if [ -z "$open" ]; then
            gh pr create --base main --head "$BRANCH" --title "Publish names" \
              --body "Merging this publishes the site's new names. To start its checks, close and reopen it."
          fi
      - run: lrn check "$NAME" --format github

  deploy:
    needs: names
    if: ${{ !cancelled() && github.event_name == 'push' }} # whatever became of the table
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main # with the table, if that was pushed
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install "$WEBLINKER"
      - run: bash -ec "$GENERATE"
      - name: Forward old links, by the committed names alone
        run: |
          lrn build "$NAME" --frozen
          lrn export static "$NAME" -o "$SITE"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: ${{ env.SITE }}
      - uses: actions/deploy-pages@v4
