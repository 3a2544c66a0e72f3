"""Real reports against the JSON Schema, by a validator that is not ours."""

import copy
import json
import os
import sys

from support import ctf, harness

SCHEMA = harness.BUILD / "share" / "cutide" / "report.schema.json"
# Prints the places at which each report breaks the schema.
VALIDATE = """import json, sys, jsonschema
schema, reports = json.load(sys.stdin)
jsonschema.Draft202012Validator.check_schema(schema)
validator = jsonschema.Draft202012Validator(schema)
json.dump([[f"{'/'.join(map(str, error.absolute_path))}: {error.message}"
            for error in validator.iter_errors(report)] for report in reports], sys.stdout)
"""


def find_validator():
    """Debian's package is for Debian's Python, which need not be this one."""
    for python in (sys.executable, "/usr/bin/python3"):
        if os.path.exists(python) and not harness.run(
                python, "-c", "from jsonschema import Draft202012Validator", status=None).returncode:
            return python
    return harness.skip_all("there is no python3-jsonschema of version 4 or later")


def closed(schema):
    """The schema lets later versions add fields. This version must have none that it lacks."""
    if "properties" in schema:
        return {**schema, "additionalProperties": False,
                "properties": {key: closed(part) for key, part in schema["properties"].items()}}
    return {**schema, "items": closed(schema["items"])} if "items" in schema else schema


class Schema(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.schema = harness.parse_json(SCHEMA.read_text(encoding="utf-8"))

    def faults(self, schema, reports):
        return json.loads(harness.run(PYTHON, "-c", VALIDATE,
                                      input=json.dumps([schema, reports])).stdout)

    def test_reports_keep_to_it(self):
        loop = harness.TRACES / "pytorch-loop"
        ctf.write_trace(self.folder / "untimed", [ctf.kernel(0, 0)])
        cases = [[trace] for trace in sorted(harness.TRACES.iterdir()) if trace.is_dir()]
        cases += [[harness.SOURCE / "tests" / "import" / "pytorch-loop.json.gz"],
                  [self.folder / "untimed"], [harness.TRACES], [loop, "--range", "forward"],
                  [loop, "--from", "1ms", "--to", "2ms"]]
        found = self.faults(closed(self.schema), [harness.report(*case) for case in cases])
        for case, faults in zip(cases, found, strict=True):
            self.assertEqual(faults, [], case)

    def test_it_refuses_what_is_no_report(self):
        good = harness.report(harness.TRACES / "pytorch-loop")
        damages = {
            "schema": lambda report: report.update(schema=2),
            "quality/complete": lambda report: report["quality"].update(complete=None),
            "quality/notes/0": lambda report: report["quality"].update(notes=[1]),
            "devices/0": lambda report: report["devices"][0].pop("span_ns"),
            "devices/0/busy_ns": lambda report: report["devices"][0].update(busy_ns=1.5),
            "devices/0/transfers/0/bytes":
                lambda report: report["devices"][0]["transfers"][0].update(bytes=-1),
            "processes/0/wall": lambda report: report["processes"][0].update(wall=[]),
        }
        reports = [copy.deepcopy(good) for _ in damages]
        for report, damage in zip(reports, damages.values()):
            damage(report)
        self.assertEqual([[fault.partition(":")[0] for fault in faults]
                          for faults in self.faults(self.schema, reports)],
                         [[place] for place in damages])

    def test_it_takes_the_fields_of_a_later_version(self):
        later = {**harness.report(harness.TRACES / "pytorch-loop"), "new_table": []}
        self.assertEqual(self.faults(self.schema, [later]), [[]])
        self.assertNotEqual(self.faults(closed(self.schema), [later]), [[]])


if __name__ == "__main__":
    PYTHON = find_validator()
    harness.main()
