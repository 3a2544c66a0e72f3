"""Real Chromium, without a window, driven through WebDriver on loopback."""

import base64
import http.client
import json
import os
import re
import shutil
import subprocess
import tempfile

from support.harness import skip_all

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
ENTER, SHIFT, CONTROL, ESCAPE, TAB = "\ue007", "\ue008", "\ue009", "\ue00c", "\ue004"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"]


def require(*programs):
    """Skips the script if a program is absent; in CI that is a failure."""
    missing = [program for program in programs if not shutil.which(program)]
    if not missing:
        return
    reason = f"{' and '.join(missing)} not found; `./run setup lint` installs what is missing"
    if os.environ.get("CI") == "true":
        raise SystemExit(reason)
    skip_all(reason)


class Browser:
    def __init__(self, width=1280, height=900):
        self.profile = tempfile.TemporaryDirectory(prefix="cutide-browser-",
                                                   ignore_cleanup_errors=True)
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE,
                                       stderr=subprocess.DEVNULL, text=True)
        self.session = ""
        try:
            self.start()
            self.resize(width, height)
        except BaseException:
            self.close()
            raise

    def start(self):
        ports = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
        self.port = int(next(filter(None, ports))[1])
        flags = [*FLAGS, f"--user-data-dir={self.profile.name}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        self.session = "/" + self.send("", capabilities={"alwaysMatch": {
            "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
        }})["sessionId"]

    def close(self):
        try:
            if self.session:
                self.send("", method="DELETE")
        finally:
            self.driver.terminate()
            self.driver.wait()
            self.driver.stdout.close()
            self.profile.cleanup()

    def send(self, path, /, method="POST", **body):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=180)
        try:
            connection.request(method, f"/session{self.session}{path}",
                               json.dumps(body) if method == "POST" else None)
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            raise AssertionError(f"{path}: {value['message']}")
        return value

    def devtools(self, command, **parameters):
        return self.send("/goog/cdp/execute", cmd=command, params=parameters)

    def resize(self, width, height):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height,
                      deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme):
        self.devtools("Emulation.setEmulatedMedia",
                      features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, path):
        self.send("/url", url=path.resolve().as_uri())
        self.settle()

    def value(self, expression, *arguments):
        return self.send("/execute/sync", script=f"return {expression}", args=arguments)

    def settle(self):
        """Waits until what was asked for has been painted."""
        self.value("new Promise(done => requestAnimationFrame(() => "
                   "requestAnimationFrame(() => setTimeout(done))))")

    def texts(self, selector):
        """Of the elements that can be seen."""
        return self.value("[...document.querySelectorAll(arguments[0])]"
                          ".filter(each => each.checkVisibility()).map(each => each.innerText)",
                          selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def click(self, selector):
        element = self.send("/element", using="css selector", value=selector)[ELEMENT]
        self.value("arguments[0].scrollIntoView({block: 'center'})", {ELEMENT: element})
        self.send(f"/element/{element}/click")
        self.settle()

    def act(self, *sources):
        self.send("/actions", actions=sources)
        self.settle()

    def press(self, keys):
        self.act({"type": "key", "id": "keys", "actions": [
            {"type": stroke, "value": key} for key in keys for stroke in ("keyDown", "keyUp")]})

    def mouse(self, *steps):
        """Each step is "down", "up" or a point to move to."""
        self.act({"type": "pointer", "id": "mouse", "actions": [
            {"type": f"pointer{step.title()}", "button": 0} if isinstance(step, str) else
            {"type": "pointerMove", "x": round(step[0]), "y": round(step[1]), "duration": 0}
            for step in steps]})

    def wheel(self, point, across=0, down=0, control=False):
        self.devtools("Input.dispatchMouseEvent", type="mouseWheel", x=point[0], y=point[1],
                      deltaX=across, deltaY=down, modifiers=2 if control else 0)
        self.settle()

    def console(self):
        """What was logged since the last call."""
        return [entry["message"] for entry in self.send("/se/log", type="browser")]

    def requests(self):
        """The addresses asked for since the last call."""
        events = (json.loads(entry["message"])["message"]
                  for entry in self.send("/se/log", type="performance"))
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]

    def screenshot(self):
        """As PNG."""
        return base64.b64decode(self.send("/screenshot", method="GET"))
