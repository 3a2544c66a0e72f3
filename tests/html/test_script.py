"""The page's scripts agree with the types that their comments state."""

from support import browser, harness


class Types(harness.TestCase):
    def test_tsc_finds_no_fault(self):
        settings = harness.SOURCE / "analysis" / "render" / "page" / "jsconfig.json"
        done = harness.run("tsc", "--project", settings, status=None, timeout=500)
        self.assertEqual((done.stdout, done.returncode), ("", 0))


if __name__ == "__main__":
    browser.require("tsc")
    harness.main()
