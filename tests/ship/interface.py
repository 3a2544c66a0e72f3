"""The commands, options and parameters that the built programs themselves say that they have."""

import functools
import re

from support import harness

WORKLOADS = harness.BUILD / "bin" / "cutide-workloads"
HEADER = harness.SOURCE / "tracepoints" / "include" / "cutide" / "cutide.h"


@functools.cache
def help_of(*words):
    return harness.run(*words, "--help").stdout


def block(text, heading):
    """The indented lines under a heading of --help."""
    return re.search(rf"^{heading}:\n((?: .*\n)+)", text, re.M)[1].splitlines()


def commands():
    return [line.split()[0] for line in block(help_of(harness.CUTIDE), "Commands")]


def options(*words):
    """Short and long ones."""
    lines = re.findall(r"^  (-\S+(?: --\S+)?)", help_of(*words), re.M)
    return {option for line in lines for option in re.findall(r"(?<!\S)--?[\w-]+", line)}


def components():
    listing = harness.babeltrace2("list-plugins").stdout
    return sorted(set(re.findall(r"(?:source|filter|sink)\.cutide\.[\w-]+", listing)))


def parameters(component):
    """Those that its refusal of another one lists."""
    refusal = harness.babeltrace2(harness.TRACES / "pytorch-loop", "-c", component,
                                  "-p", "absent=1", status=1).stderr
    names = re.search(r"the parameters are: ((?:[\w-]+, )*[\w-]+)", " ".join(refusal.split()))
    return names[1].split(", ")


def functions():
    return set(re.findall(r"^CUTIDE_API [^(;]*\b(cutide_\w+)\(", HEADER.read_text(), re.M))
