"""Trace Compass only logs a warning for a name that no event has, so each name is checked here."""

import re
from collections import defaultdict
from xml.etree import ElementTree

import drawing
from support import ctf, harness, lttng

XML = harness.BUILD / "share" / "cutide" / "cutide.xml"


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
        self.readers += [(transition.get("event"), pattern) for pattern in self.root.iter("pattern")
                         for transition in pattern.iter("transition")]

    def labels(self, field):
        """All the labels that the trace declares for an enumeration."""
        metadata = (self.trace / "metadata").read_text()
        declarations = "".join(part for part in metadata.split("event {")
                               if drawing.PROVIDER in part)
        body = re.search(rf'\{{([^{{}}]*)\}} _?{field};', declarations)[1]
        return set(re.findall(r'"(\w+)" =', body))

    def test_every_event_and_field_is_in_a_retimed_trace(self):
        fields = defaultdict(set)
        for event in lttng.events(self.trace):
            fields[event["event"]] |= event.keys()
        self.assertEqual(len(self.readers), 8)
        for name, reader in self.readers:
            with self.subTest(event=name, reader=reader.get("id")):
                self.assertIn(name, fields)
                self.assertEqual(fields_named(reader, self.root) - fields[name], set())

    def test_every_label_in_a_condition_is_declared(self):
        conditions = [condition for condition in self.root.iter("condition")
                      if condition.find("stateValue").get("type") == "string"]
        self.assertTrue(conditions)
        for condition in conditions:
            self.assertIn(condition.find("stateValue").get("value"),
                          self.labels(condition.find("field").get("name")))

    def test_every_state_has_a_colour_of_its_own(self):
        for view, field in (("cutide.rows", "kind"), ("cutide.activity", "state")):
            values = self.root.findall(f"timeGraphView[@id='{view}']/definedValue")
            self.assertEqual({value.get("value") for value in values}, self.labels(field) - {"none"})
            self.assertEqual(len({value.get("color") for value in values}), len(values))

    def test_views_show_what_the_state_provider_builds(self):
        provider = self.root.find("stateProvider")
        built = {node.get("value") for node in provider.iterfind(".//*[@type='constant']")}
        self.assertEqual({node.get("id") for node in self.root.iter("analysis")},
                         {provider.get("id")})
        shown = {node.get("value") for node in self.root.iterfind(".//display[@type='constant']")}
        shown |= {node.get("path").split("/")[0] for node in self.root.iterfind(".//*[@path]")
                  if "/" in node.get("path")}
        self.assertEqual(shown | {"CallStack"}, built)


if __name__ == "__main__":
    harness.main()
