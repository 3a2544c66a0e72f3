"""The manual's list of events is the one that the code defines."""

from support.harness import BUILD, SOURCE, TestCase, main, run


class Events(TestCase):
    def test_manual_is_current(self):
        table = run(BUILD / "tests" / "list-events").stdout
        page = (SOURCE / "docs" / "events.md").read_text(encoding="utf-8")
        self.assertIn("`cutide:kernel`", table)
        self.assertEqual(page[page.index("<!--"):], table,
                         "end docs/events.md with the output of build/tests/list-events")


if __name__ == "__main__":
    main()
