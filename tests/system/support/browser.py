"""Drives a flame graph page in Chromium as its reader would, by pointer and keyboard."""

import contextlib
import os
import shutil

from harness import WATCHDOG_SECONDS
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

ROW_HEIGHT = 20
FLAGS = """
    --headless --disable-gpu --disable-quic --disable-dev-shm-usage --no-first-run
    --disable-background-networking --disable-component-update --disable-sync
    --force-prefers-reduced-motion --window-size=1400,1400
""".split()


@contextlib.contextmanager
def chromium():
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert browser and driver, "these tests need chromium and chromium-driver"
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(driver), options=options) as session:
        session.set_script_timeout(WATCHDOG_SECONDS)
        yield Page(session)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path):
        self.driver.get(path.as_uri())
        self.settle()
        return self

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def settle(self):
        """Waits for what is due to be painted."""
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def complaints(self):
        """Errors, and whatever the page's security policy refused, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return " ".join(self.find(selector).text.split())

    def click(self, words, within="body"):
        """Clicks what shows exactly these words."""
        path = f".//*[normalize-space(text())='{words}']"
        found = self.find(within).find_elements(By.XPATH, path)
        next(element for element in found if element.is_displayed()).click()

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def point(self, actions, selector, across, down):
        """Moves to a share of an element's width, and a number of pixels below its top."""
        left, top, width = self.script(
            """const element = document.querySelector(arguments[0]);
               const {left, top} = element.getBoundingClientRect();
               return [left, top, element.clientWidth];""",
            selector,
        )
        actions.w3c_actions.pointer_action.move_to_location(left + across * width, top + down)
        return actions

    def at_frame(self, across, depth):
        return self.point(self.actions(), "#flame", across, (depth + 0.5) * ROW_HEIGHT)

    def hover(self, across, depth):
        """The tooltip of the frame at that place in the graph, or "" if there is none."""
        self.at_frame(across, depth).perform()
        return self.text("#tooltip")

    def click_frame(self, across, depth):
        self.at_frame(across, depth).click().perform()

    def colour(self, across, depth):
        """Red, green and blue as painted there, above the label."""
        self.point(self.actions(), "h1", 0, 0).perform()
        self.settle()
        return self.script(
            """const canvas = document.querySelector("canvas");
               const copy = new OffscreenCanvas(1, 1).getContext("2d");
               copy.drawImage(canvas, -Math.round(arguments[0] * canvas.width), -arguments[1]);
               return [...copy.getImageData(0, 0, 1, 1).data].slice(0, 3);""",
            across,
            depth * ROW_HEIGHT + 2,
        )

    def drag_range(self, start, end):
        actions = self.point(self.actions(), ".overview .track", start, 30).click_and_hold()
        self.point(actions, ".overview .track", end, 30).release().perform()

    def rows(self, selector):
        """For each item, its full name and then the exact values that it shows."""
        rows = self.script(
            """return [...document.querySelectorAll(arguments[0])].map((row) => [
                   row.querySelector("[title]").title,
                   ...[...row.querySelectorAll("data")].map((data) => Number(data.value)),
               ]);""",
            selector,
        )
        return [tuple(row) for row in rows]

    def table(self):
        return self.rows("#functions tbody tr")

    def whole_table(self):
        while self.find("#more").is_displayed():
            self.find("#more").click()
        return self.table()

    def neighbours(self):
        return self.rows("#callers li:has(button)"), self.rows("#callees li:has(button)")

    def facts(self):
        """As they read: the value, and then its label."""
        pairs = (fact.find_elements(By.XPATH, "*") for fact in self.all("#facts div"))
        return [f"{value.text} {label.text}" for label, value in pairs]
