#include "plugin/cli/session/program.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "plugin/cli/base/say.h"

enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

static int refuse(const char *name, int cause)
{
	if (cause == ENOENT && g_file_test(name, G_FILE_TEST_IS_REGULAR))
		say(strchr(name, '/') ? "cannot run %s: its interpreter was not found"
				      : "%s is not on the PATH; write ./ before it",
		    name);
	else
		say("cannot run %s: %s", name, g_strerror(cause));
	return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int program_check(const char *name)
{
	g_autofree char *path = g_find_program_in_path(name);
	if (path)
		return 0;
	return refuse(name, strchr(name, '/') && access(name, F_OK) == 0 ? EACCES : ENOENT);
}

static bool must_forward(const siginfo_t *info, pid_t child)
{
	if (info->si_code != SI_KERNEL)
		return info->si_pid != child && info->si_pid != getpid();
	/*
	 * The signal is the kernel's. A terminal's signals reach the whole foreground group, so the
	 * program has them already unless it left our group. A timer's signal reaches only us, and
	 * so does a hang-up if we lead the terminal's session.
	 */
	return getpgid(child) != getpgrp() || info->si_signo == SIGALRM ||
	       (info->si_signo == SIGHUP && getsid(0) == getpid());
}

bool program_start(struct program *program, char *const *argv, char *const *environment)
{
	/* A signal that came during set-up had no program to go to, so it counts as its end. */
	int request = signals_exit_request();
	*program = (struct program){ .wait_status = W_EXITCODE(0, request) };
	if (request)
		return false;

	/* Not g_spawn, which would undo `nohup` by resetting signals that the caller ignores. */
	program->pid = child_fork(0, NULL);
	if (program->pid < 0)
		program->wait_status = W_EXITCODE(refuse(argv[0], errno), 0);
	if (program->pid == 0) {
		signals_restore_for_program();
		execvpe(argv[0], argv, environment);
		_exit(refuse(argv[0], errno));
	}
	return program->pid > 0;
}

bool program_wait(struct program *program, gint64 until_us)
{
	while (!child_has_ended(program->pid, &program->wait_status)) {
		gint64 left_us = MIN(until_us - g_get_monotonic_time(), G_USEC_PER_SEC);
		if (left_us <= 0)
			return false;
		siginfo_t info;
		int number = signals_take(left_us, &info);
		if (number && number != SIGCHLD && must_forward(&info, program->pid))
			kill(program->pid, number);
	}
	return true;
}
