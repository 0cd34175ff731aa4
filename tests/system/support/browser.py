"""Drives a flame graph page in Chromium or Firefox as its reader would, by pointer and keyboard."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import marionette
from harness import WATCHDOG_SECONDS, wait_until
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.file_detector import UselessFileDetector

ROW_HEIGHT = 20
FLAGS = """
    --headless --disable-gpu --disable-quic --disable-dev-shm-usage --no-first-run
    --disable-background-networking --disable-component-update --disable-sync
    --force-prefers-reduced-motion --window-size=1400,1400
""".split()
FIREFOX_PREFERENCES = {
    "marionette.port": 0,  # any that is free, on the loopback interface
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "devtools.console.stdout.content": True,
    "ui.prefersReducedMotion": 1,
    "ui.systemUsesDarkTheme": 0,
}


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
        yield Page(session, lambda: [entry["message"] for entry in session.get_log("browser")])


@contextlib.contextmanager
def firefox():
    browser = shutil.which("firefox-esr") or shutil.which("firefox")
    assert browser, "these tests need firefox-esr"
    with tempfile.TemporaryDirectory() as home, open(Path(home, "log"), "a") as log:
        lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in FIREFOX_PREFERENCES.items())
        Path(home, "user.js").write_text("".join(lines))
        command = (browser, "--headless", "--marionette", "--no-remote", "--profile", home)
        env = os.environ | {
            "HOME": home,
            "MOZ_HEADLESS_WIDTH": "1400",
            "MOZ_HEADLESS_HEIGHT": "1400",
        }

        def complaints():
            found = re.findall(r"JavaScript (?:error|warning): file:.*", Path(log.name).read_text())
            log.truncate(0)
            return found

        with subprocess.Popen(command, env=env, stdout=log, stderr=log) as process:
            try:
                port = Path(home, "MarionetteActivePort")
                wait_until(lambda: port.exists() and port.read_text())
                connection = marionette.Connection(int(port.read_text()))
                with webdriver.Remote(
                    connection,
                    file_detector=UselessFileDetector(),
                    options=webdriver.FirefoxOptions(),
                ) as session:
                    session.set_script_timeout(WATCHDOG_SECONDS)
                    session.set_window_size(1400, 1400)
                    yield Page(session, complaints)
            finally:
                process.terminate()


class Page:
    def __init__(self, driver, complaints):
        """`complaints` gives the page's errors since it was last called."""
        self.driver, self.complaints = driver, complaints

    def open(self, path, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(path.as_uri() + fragment)
        self.settle()
        return self

    def travel(self, how):
        """Goes "back" or "forward", or does a "refresh"."""
        getattr(self.driver, how)()
        self.settle()

    @contextlib.contextmanager
    def as_phone(self):
        """Only Chromium can be this narrow."""
        emulate = self.driver.execute_cdp_cmd
        screen = {"width": 390, "height": 760, "deviceScaleFactor": 2, "mobile": True}
        emulate("Emulation.setDeviceMetricsOverride", screen)
        emulate("Emulation.setTouchEmulationEnabled", {"enabled": True})
        try:
            yield
        finally:
            emulate("Emulation.setTouchEmulationEnabled", {"enabled": False})
            emulate("Emulation.clearDeviceMetricsOverride", {})

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def settle(self):
        """Waits for what is due to be painted."""
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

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

    def tap_frame(self, across, depth):
        actions = self.actions()
        finger = PointerInput("touch", "finger")
        actions.w3c_actions = ActionBuilder(self.driver, mouse=finger, duration=0)
        self.point(actions, "#flame", across, (depth + 0.5) * ROW_HEIGHT).click().perform()
        self.settle()

    def is_on_screen(self, selector):
        """Whether all of it is in the window, and none of its text is cut off."""
        return self.script(
            """const element = document.querySelector(arguments[0]);
               const {left, right, top, bottom, width} = element.getBoundingClientRect();
               const isCut = element.scrollWidth > element.clientWidth;
               return width > 0 && !isCut && left >= 0 && top >= 0 && right <= innerWidth
                   && bottom <= innerHeight;""",
            selector,
        )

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

    def drag_range(self, start, end, timeline=1):
        track = f".timeline:nth-child({timeline}) .overview .track"
        actions = self.point(self.actions(), track, start, 30).click_and_hold()
        self.point(actions, track, end, 30).release().perform()

    def chart(self, selector=".overview", path="path"):
        """The height of each step of a lane's chart, from 0 to 100."""
        self.settle()
        outlines = [found.get_attribute("d") for found in self.all(f"{selector} {path}")]
        return [100 - int(top) for top in re.findall(r"V(\d+)h1", outlines[0] or outlines[-1])]

    def lanes(self):
        return self.script(
            """return [...document.querySelectorAll(".lanes .lane")].map((lane) =>
                   "-".repeat(lane.ariaLevel - 1) + lane.querySelector(".name").textContent)"""
        )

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
