"""Chromium and Firefox behind one small interface, which acts as a user would."""

import base64
import io
import os
import shutil
from pathlib import Path

from pypdf import PdfReader
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

PEERS = Path(__file__).parents[3] / ".peers" / "geckodriver" / "bin"
# Cytoscape.js keeps its instance on the container.
GRAPH = "document.getElementById('graph')._cyreg.cy"
PHONE, DESKTOP = (380, 740), (1280, 900)


def _find(*names):
    path = os.pathsep.join([os.environ["PATH"], str(PEERS)])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    if not found:
        raise FileNotFoundError(f"needs {names[0]}")
    return found


def start_chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = _find("chromium"), True
    quiet = "background-networking", "component-update", "sync", "quic", "gpu"
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    flags = ["headless", "no-first-run", "touch-events=enabled", *["no-sandbox"] * is_root]
    for flag in (*flags, *(f"disable-{name}" for name in quiet)):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(_find("chromedriver")))


def start_firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = _find("firefox-esr", "firefox"), True
    options.add_argument("-headless")
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.viewableInternally.enabledTypes": "",
        "dom.w3c_touch_events.enabled": 1,
        # With these, Firefox looks for no update, list or portal.
        "network.dns.disabled": True,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(_find("geckodriver")))


class Page:
    """One tab. `faults` collects every error and message of its scripts."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads, self.faults = driver, downloads, []
        driver.script.add_console_message_handler(lambda entry: self.faults.append(entry.text))
        driver.script.add_javascript_error_handler(lambda entry: self.faults.append(entry.text))

    def open(self, folder, size=DESKTOP):
        self.driver.get("about:blank")
        self.resize(size)
        self.driver.get((folder / "report.html").as_uri())
        # On a busy machine the driver can return while the blank page is still there.
        self.wait(lambda: self.js("location.protocol + document.readyState") == "file:complete")
        assert self.texts(".listing td"), f"the page is empty once loaded: {self.faults}"
        self.settle()
        return self

    def resize(self, size):
        viewport = {"width": size[0], "height": size[1]}
        tab = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=tab, viewport=viewport)
        self.settle()

    def settle(self):
        """Let two frames be drawn."""
        self.js("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def wait(self, condition):
        return WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def js(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def each(self, selector, expression):
        """Return an expression of `item` for everything that matches."""
        return self.js(
            f"[...document.querySelectorAll(arguments[0])].map(item => {expression})", selector
        )

    def texts(self, selector):
        return self.each(selector, "item.textContent")

    def text(self, selector):
        return " ".join(self.texts(selector)[0].split())

    def facts(self, selector):
        return dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd"), strict=True))

    def find(self, selector, text=None):
        """Return the first match, or the one with this text, in the middle of the window."""
        position = 0 if text is None else self.texts(selector).index(text)
        found = self.driver.find_elements(By.CSS_SELECTOR, selector)[position]
        self.js("arguments[0].scrollIntoView({block: 'center'})", found)
        self.settle()
        return found

    def click(self, selector, text=None):
        self.find(selector, text).click()

    def type(self, selector, text):
        field = self.find(selector)
        self.js("arguments[0].select()", field)
        field.send_keys(Keys.BACKSPACE, text)

    def paste(self, selector, text):
        script = (
            "Object.assign(arguments[0], {value: arguments[1]}).dispatchEvent(new Event('input'))"
        )
        self.js(script, self.find(selector), text)

    def choose(self, selector, option):
        Select(self.find(selector)).select_by_visible_text(option)

    def press(self, *keys):
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def stroke(self, kind, *paths):
        """Press, move and lift a "mouse", or a "touch" for each path of points in the picture."""
        box = self.js("arguments[0].getBoundingClientRect().toJSON()", self.find("#graph"))
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, f"{kind} 0"))
        pointers = [actions.pointer_inputs[0]]
        pointers += [actions.add_pointer_input(kind, f"{kind} {k}") for k in range(1, len(paths))]
        for pointer, path in zip(pointers, paths, strict=True):
            for step, (x, y) in enumerate(path):
                pointer.create_pointer_move(40, round(box["x"] + x), round(box["y"] + y))
                if not step:
                    pointer.create_pointer_down(button=0)
            pointer.create_pointer_up(0)
        actions.perform()
        self.settle()

    def download(self, selector, name):
        path = self.downloads / name
        path.unlink(missing_ok=True)
        self.click(selector)
        # Firefox makes an empty file first, and writes beside it.
        self.wait(lambda: [*self.downloads.iterdir()] == [path] and path.stat().st_size)
        content = path.read_bytes()
        path.unlink()
        return content

    def printed(self):
        """Return the sheets of the printed page."""
        return PdfReader(io.BytesIO(base64.b64decode(self.driver.print_page()))).pages
