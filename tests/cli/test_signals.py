"""Signals reach the recorded program once, and the session ends whatever they do."""

import fcntl
import os
import pty
import signal
import sys
import termios

from support import harness, lttng
from support.recorder import MARKER, RecordCase, marks

# Prints who sent each SIGINT, until SIGTERM. While blocked, two of a kind could merge, so it says
# when it has taken one.
LISTENER = """
import os, signal
wanted = {signal.SIGINT, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (info := signal.sigwaitinfo(wanted)).si_signo == signal.SIGINT:
    print("cutide" if info.si_pid == os.getppid() else "terminal", flush=True)
"""


def reset_signals():
    """A test runner in the background may have them ignored."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


class Signals(RecordCase):
    def start_on_terminal(self, *program):
        far_end, terminal = pty.openpty()
        keyboard = os.fdopen(far_end, "wb", buffering=0)
        self.addCleanup(keyboard.close)
        self.addCleanup(os.close, terminal)

        def take_terminal():
            reset_signals()
            fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
        process = self.start(*program, start_new_session=True, preexec_fn=take_terminal)
        return process, keyboard

    def test_a_signal_is_passed_on_and_ends_cutide_as_it_did_the_program(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1:
            trace = self.folder / number.name
            process = self.start(MARKER, "before", "pause", trace=trace, preexec_fn=reset_signals)
            process.send_signal(number)
            self.assertEqual(process.wait(60), -number)
            self.assertEqual(marks(trace), ["before"])
            self.assertTrue((trace / "report.txt").exists())

    def test_a_program_that_handles_the_signal_decides_the_status(self):
        process = self.start("sh", "-c", 'trap "exit 7" TERM; echo ready; read -r line')
        process.terminate()
        self.assertEqual(process.wait(60), 7)

    def test_a_program_that_is_killed(self):
        self.record("sh", "-c", '"$0" last; kill -KILL $$', MARKER, status=-signal.SIGKILL)
        self.assertEqual(marks(self.trace), ["last"])

    def test_ctrl_c_arrives_once(self):
        process, keyboard = self.start_on_terminal(sys.executable, "-c", LISTENER)
        # Held back, so that a copy from cutide could only come after the terminal's was taken.
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        keyboard.write(b"\x03")
        self.assertEqual(process.stdout.readline(), "terminal\n")
        process.send_signal(signal.SIGCONT)
        process.terminate()
        self.assertEqual((process.stdout.read(), process.wait(60)), ("", 0))

    def test_ctrl_c_still_gives_the_report(self):
        process, keyboard = self.start_on_terminal(MARKER, "before", "pause")
        keyboard.write(b"\x03")
        self.assertEqual(process.wait(60), -signal.SIGINT)
        self.assertTrue((self.trace / "report.json").exists())

    def test_a_hang_up_reaches_the_program(self):
        process, keyboard = self.start_on_terminal(MARKER, "before", "pause")
        keyboard.close()
        self.assertEqual(process.wait(60), -signal.SIGHUP)
        self.assertEqual(marks(self.trace), ["before"])

    def test_ignored_and_blocked_signals_are_inherited(self):
        def like_nohup():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})
        probe = ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"]
        self.assertEqual(self.record(*probe, preexec_fn=like_nohup).stdout,
                         self.home.run(*probe, preexec_fn=like_nohup).stdout)

    def test_with_sigchld_ignored(self):
        def ignore():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        with lttng.Home() as home:
            done = home.run(*self.words("sh", "-c", '"$0" ran; exit 5', MARKER), status=5,
                            preexec_fn=ignore)
        self.assertIn("started LTTng's session daemon", done.stderr)
        self.assertEqual(marks(self.trace), ["ran"])

    def test_a_reader_that_has_gone_ends_each_command_quietly(self):
        trace = harness.TRACES / "pipeline"
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for words in (["report", trace], ["report", "--format=json", trace],
                      ["report", "--format=html", trace], ["diff", trace, trace], ["top", trace],
                      ["env"], ["--help"]):
            with self.subTest(words):
                done = harness.cutide(*words, stdout=writer, status=-signal.SIGPIPE)
                self.assertEqual(done.stderr, "")

    def test_the_session_ends_even_if_cutide_is_killed(self):
        process = self.start(MARKER, "before", "pause", "pause")
        process.kill()
        lttng.wait_until(lambda: self.sessions() == 0, "the session to end")
        self.assertEqual(marks(self.trace), ["before"])
        process.stdin.write("\n")
        process.stdin.flush()
        self.assertEqual(process.stdout.readline(), "ready\n", "the program runs on")


if __name__ == "__main__":
    harness.main()
