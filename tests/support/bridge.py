"""The libraries that trace a program, and the double that stands in for CUDA."""

from . import harness

BRIDGE = harness.LIBDIR / "cutide" / "libcutide-cupti.so"
NVTX = harness.LIBDIR / "cutide" / "libcutide-nvtx.so"
PROGRAMS = harness.BUILD / "tests"
# tests/tracing/double/host.c lists the words that it takes.
DOUBLE_HOST = PROGRAMS / "cuda-double-host"
ENVIRONMENT = {"CUDA_INJECTION64_PATH": BRIDGE, "NVTX_INJECTION64_PATH": NVTX}
WORK = ("cutide:kernel", "cutide:copy", "cutide:memset")


def require_bridge():
    if not BRIDGE.exists():
        harness.skip_all("the bridge was not built, for lack of CUPTI's headers")


def select(events, *names):
    """The events of those names, each with its name_id looked up as "name"."""
    defined = {e["name_id"]: e["name"] for e in events if e["event"] == "cutide:name"}
    return [{**e, "name": defined[e["name_id"]]} if "name_id" in e else e
            for e in events if e["event"] in names]
