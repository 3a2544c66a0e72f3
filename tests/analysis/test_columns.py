"""The manual's list of columns is the one that the code defines."""

from support.harness import BUILD, SOURCE, TestCase, main, run


class Columns(TestCase):
    def test_manual_is_current(self):
        self.assertEqual((SOURCE / "docs" / "columns.md").read_text(encoding="utf-8"),
                         run(BUILD / "tests" / "list-columns").stdout,
                         "run: build/tests/list-columns > docs/columns.md")


if __name__ == "__main__":
    main()
