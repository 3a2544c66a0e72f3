"""Bash completion, by pressing Tab in a real shell."""

import os
import pty
import select
import shlex
import subprocess
import time

import interface
from support import harness

SCRIPT = harness.SOURCE / "plugin" / "packaging" / "completion.bash"
# Alt-* puts all completions on the line, which Ctrl-T then prints.
START_UP = f"""PS1= HISTFILE=
source {shlex.quote(str(SCRIPT))}
show() {{ printf '<<%s>>\\n' "$READLINE_LINE" >&$REPLIES; READLINE_LINE=; }}
bind -x '"\\C-t": show'
echo '<<>>' >&$REPLIES
"""


class Completion(harness.TestCase):
    def setUp(self):
        super().setUp()
        (self.folder / "rc").write_text(START_UP)
        (self.folder / "my trace").mkdir()
        (self.folder / "my.json").touch()
        self.keyboard, terminal = pty.openpty()
        self.replies, reply_end = os.pipe()
        shell = subprocess.Popen(
            ["bash", "--rcfile", "rc", "-i"], stdin=terminal, stdout=terminal, stderr=terminal,
            cwd=self.folder, pass_fds=[reply_end], start_new_session=True,
            env={"PATH": f"{harness.CUTIDE.parent}:{os.environ['PATH']}", "TERM": "xterm",
                 "HOME": str(self.folder), "INPUTRC": os.devnull, "REPLIES": str(reply_end)})
        for descriptor in (self.keyboard, terminal, self.replies, reply_end):
            self.addCleanup(os.close, descriptor)
        self.addCleanup(shell.wait)
        self.addCleanup(shell.kill)
        self.reply()

    def reply(self):
        text, deadline = b"", time.monotonic() + 60
        while not text.endswith(b">>\n"):
            self.assertLess(time.monotonic(), deadline, "the shell gave no answer")
            for ready in select.select([self.replies, self.keyboard], [], [], 1)[0]:
                data = os.read(ready, 65536)
                text += data if ready == self.replies else b""
        return text.decode()[2:-3]

    def after_tab(self, line, key="\t"):
        os.write(self.keyboard, f"{line}{key}\x14".encode())
        return self.reply()

    def offers(self, line):
        kept = line[:line.rindex(" ") + 1]
        return set(shlex.split(self.after_tab(line, "\x1b*").removeprefix(kept)))

    def test_every_command_and_option(self):
        self.assertEqual(self.offers("cutide "), set(interface.commands()))
        for command in interface.commands():
            with self.subTest(command):
                self.assertEqual(self.offers(f"cutide {command} --"),
                                 {option for option in interface.options(harness.CUTIDE, command)
                                  if option.startswith("--")})

    def test_choices(self):
        formats = harness.cutide("report", "--format=?", harness.TRACES / "pytorch-loop", status=2)
        self.assertEqual(self.offers("cutide report -f "),
                         set(formats.stderr.partition("choose from:")[2].splitlines()[0].split()))
        self.assertEqual(self.offers("cutide timeline --format "), {"ctf", "perfetto"})
        self.assertEqual(self.offers("cutide diff a b --format "), {"text", "markdown", "json"})
        self.assertEqual(self.offers("cutide record --level "), {"gpu", "full"})
        self.assertEqual(self.offers("cutide report --top "), set())

    def test_one_tab(self):
        for line, rest in (
                ("cutide tim", "eline "),
                ("cutide --v", "ersion "),
                ("cutide report --format=j", "son "),
                ("cutide report --table kernel_n", "ames "),
                ("cutide report --range=a::b my.", "json "),
                ("cutide report my\\ ", "trace/"),
                ("cutide record -o my", "\\ trace/"),
                ("cutide record --output=host:1 --block", "ing "),
                ("cutide record -o out -- babeltrac", "e2 "),
                ("cutide record --blocking babeltrac", "e2 "),
                ("cutide record -- python3 my.", "json "),
                ("cutide record -- python3 --block", ""),
                ("cutide top my\\ ", "trace/"),
                ("cutide top my.json --int", "erval "),
                ("cutide top -- babeltrac", "e2 "),
                ("cutide absent --h", "")):
            with self.subTest(line):
                self.assertEqual(self.after_tab(line), line + rest)

    def test_workloads(self):
        if not interface.WORKLOADS.exists():
            self.skipTest("the workloads were not built")
        listed = harness.run(interface.WORKLOADS, "--list", "--json").stdout.splitlines()
        self.assertEqual(self.offers("cutide-workloads "),
                         {harness.parse_json(line)["workload"] for line in listed})
        self.assertEqual(self.offers("cutide-workloads vector-add --variant "),
                         {"pageable", "pinned", "pipelined"})
        self.assertEqual(self.offers("cutide-workloads graph --"),
                         interface.options(interface.WORKLOADS) - {"-h"})


if __name__ == "__main__":
    harness.main()
