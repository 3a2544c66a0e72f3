"""Trace Compass only logs a warning for a name that no event has, so each name is checked here."""

import re
from collections import defaultdict
from xml.etree import ElementTree

import drawing
from support import ctf, harness, lttng

XML = harness.BUILD / "share" / "cutide" / "cutide.xml"
ON_THE_PAGE = dict(communication="comm", d2d="copy", h2h="copy", p2p="copy", migration="paging",
                   fault="paging", blocking_call="wait", cpu_work="range", compute_only="kernel",
                   copy_only="h2d", comm_only="comm", other="memset", not_traced="untraced")


def fields_named(element, root):
    """The event fields that an element reads, those of the locations that it uses included."""
    found = set()
    for node in element.iter():
        if node.tag == "field":
            found.add(node.get("name"))
        elif node.get("type") == "eventField":
            found.add(node.get("value"))
        elif node.get("type") == "location":
            found |= fields_named(root.find(f".//location[@id='{node.get('value')}']"), root)
    return found


class Xml(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.root = ElementTree.parse(XML).getroot()
        self.trace = drawing.retime(ctf.write_trace(self.folder / "raw", drawing.random_events(1)))
        self.readers = [(handler.get("eventName"), handler)
                        for handler in self.root.iter("eventHandler")]
        self.readers += [(transition.get("event"), pattern.find(f".//*[@id='{transition.get(use)}']"))
                         for pattern in self.root.iter("pattern")
                         for transition in pattern.iter("transition") for use in ("cond", "action")]

    def labels(self, field):
        """All the labels that the trace declares for an enumeration, with their numbers."""
        metadata = (self.trace / "metadata").read_text()
        declarations = "".join(part for part in metadata.split("event {")
                               if drawing.PROVIDER in part)
        body = re.search(rf'\{{([^{{}}]*)\}} _?{field};', declarations)[1]
        return dict(re.findall(r'"(\w+)" = (\d+)', body))

    def test_every_event_and_field_is_in_a_retimed_trace(self):
        fields = defaultdict(set)
        for event in lttng.events(self.trace):
            fields[event["event"]] |= event.keys()
        self.assertEqual(len(self.readers), 28)
        for name, reader in self.readers:
            with self.subTest(event=name, reader=reader.get("id")):
                self.assertIn(name, fields)
                self.assertEqual(fields_named(reader, self.root) - fields[name] - {"cpu"}, set())

    def test_every_label_in_a_condition_is_declared(self):
        conditions = [condition for condition in self.root.iter("condition")
                      if condition.find("stateValue").get("type") == "string"]
        self.assertTrue(conditions)
        for condition in conditions:
            self.assertIn(condition.find("stateValue").get("value"),
                          self.labels(condition.find("field").get("name")))

    def test_states_have_the_numbers_of_the_trace_and_the_colours_of_the_page(self):
        style = (harness.SOURCE / "analysis" / "render" / "page" / "style.css").read_text()
        page = dict(re.findall(r"--([\w-]+): (#\w+)", style.split("@media")[0]))
        for view, field in (("cutide.rows", "kind"), ("cutide.activity", "state")):
            values = {value.get("name"): value for value in
                      self.root.findall(f"timeGraphView[@id='{view}']/definedValue")}
            for label, number in self.labels(field).items():
                if label != "none":
                    self.assertEqual((values[label].get("value"), values[label].get("color")),
                                     (number, page[ON_THE_PAGE.get(label, label)].upper()))
        numbers = {field: self.labels(field) for field in ("kind", "resumes", "state")}
        for event in lttng.events(self.trace):
            for field in (field for field in numbers if f"{field}_number" in event):
                self.assertEqual(str(event[f"{field}_number"]), numbers[field][event[field]])

    def test_views_show_what_the_state_provider_builds(self):
        provider = self.root.find("stateProvider")
        built = {node.get("value") for node in provider.iterfind(".//*[@type='constant']")}
        self.assertEqual({node.get("id") for node in self.root.iter("analysis")},
                         {provider.get("id")})
        shown = {node.get("value") for node in self.root.iterfind(".//display[@type='constant']")}
        shown |= {node.get("path").split("/")[0] for node in self.root.iterfind(".//*[@path]")
                  if "/" in node.get("path")}
        self.assertEqual(shown, {"Rows", "State", "Activity", "Transfers", "bytes_per_s",
                                 "total_bytes"})
        self.assertLess(shown, built)


if __name__ == "__main__":
    harness.main()
