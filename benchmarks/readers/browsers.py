"""A tab in Chromium or in Firefox."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Error, sync_playwright

from support.servers import program

from .packages import installed


@contextmanager
def chromium():
    executable = program("chromium-headless-shell", "chromium")  # the first takes a quarter of the time
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable) as browser:
        yield browser.new_page()


@contextmanager
def firefox():
    """Playwright needs a patched Firefox, so Puppeteer drives this one."""
    script = Path(__file__).with_name("firefox.mjs")
    command = [program("node"), script, installed("puppeteer"), program("firefox-esr", "firefox")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as driver:
        yield _PuppeteerTab(driver)


class _PuppeteerTab:
    """As much of Playwright's `Page` as a `Reader` uses."""

    def __init__(self, driver: subprocess.Popen):
        self._driver = driver

    def goto(self, url):
        self._call("goto", url)

    def set_viewport_size(self, size):
        self._call("setViewport", size)

    def evaluate(self, function, argument=None):
        return self._call("evaluate", f"({function})({json.dumps(argument)})")

    def _call(self, method, argument):
        print(json.dumps([method, argument]), file=self._driver.stdin, flush=True)
        answer = json.loads(self._driver.stdout.readline())
        if "error" in answer:
            raise Error(answer["error"])
        return answer.get("value")


BROWSERS = {"chromium": chromium, "firefox": firefox}
