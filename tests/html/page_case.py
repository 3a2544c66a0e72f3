"""Opens reports in one Chromium, and fails a test whose page logs or fetches anything."""

from support import harness
from support.browser import Browser
from support.reports import ReportCase

BAND = ("[...document.querySelectorAll('.band')].find(band => band.innerText === arguments[0])"
        ".querySelector('canvas')")
# Reads a copy, since Chromium logs a warning when one canvas is read again and again.
PIXELS = """(canvas, y) => {
    const context = new OffscreenCanvas(canvas.width, 1).getContext("2d");
    context.drawImage(canvas, 0, -y);
    return [...context.getImageData(0, 0, canvas.width, 1).data];
}"""


class PageCase(ReportCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        super().setUp()
        self.pages = []
        self.browser.send("/url", url="about:blank")
        self.browser.prefer("light")
        self.browser.resize(1280, 900)
        self.browser.mouse((0, 0))
        self.browser.console()
        self.browser.requests()

    def tearDown(self):
        self.assertEqual(self.browser.console(), [])
        self.assertEqual([url for url in self.browser.requests() if url != "data:,"], self.pages)

    def open(self, trace, *arguments):
        page = self.folder.resolve() / f"page {len(self.pages)}.html"
        harness.cutide("report", trace, "--format=html", "-o", page, *arguments)
        self.pages.append(page.as_uri())
        self.browser.open(page)

    def point(self, label, share):
        """In the first lane of a row, at a share of its width."""
        box = self.browser.value(f"{BAND}.getBoundingClientRect()", label)
        return box["x"] + share * box["width"], box["y"] + 12

    def hover(self, label, share):
        self.browser.mouse(self.point(label, share))
        return self.tip()

    def tip(self):
        return " ".join(self.browser.text("#tooltip").split())

    def painted(self, label, y=12):
        """The colour of each pixel along a row, or None where it is not solid."""
        pixels = self.browser.value(f"({PIXELS})({BAND}, arguments[1])", label, y)
        return ["#%02x%02x%02x" % tuple(pixels[at:at + 3]) if pixels[at + 3] == 255 else None
                for at in range(0, len(pixels), 4)]

    def colour(self, name):
        return self.browser.value(
            "getComputedStyle(document.documentElement).getPropertyValue(arguments[0]).trim()",
            f"--{name}")
