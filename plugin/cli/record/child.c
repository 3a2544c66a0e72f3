#include "plugin/cli/record/child.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/cli/say.h"

enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128
};

static sigset_t watched_signals(void)
{
	static const int numbers[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM, SIGUSR1,
				       SIGUSR2, SIGALRM, SIGPIPE, SIGCHLD };
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		sigaddset(&set, numbers[i]);
	return set;
}

void child_hold_signals(struct held_signals *held)
{
	sigset_t watched = watched_signals();
	sigprocmask(SIG_BLOCK, &watched, &held->mask);
	/* While SIGCHLD is ignored, the kernel throws exit statuses away. */
	held->on_child_exit = signal(SIGCHLD, SIG_DFL);
}

static void restore_signals(const struct held_signals *held)
{
	signal(SIGCHLD, held->on_child_exit);
	sigprocmask(SIG_SETMASK, &held->mask, NULL);
}

void child_release_signals(const struct held_signals *held)
{
	/* What is still pending was meant for the program, which has ended. */
	sigset_t watched = watched_signals();
	while (sigtimedwait(&watched, NULL, &(struct timespec){ 0 }) > 0)
		;
	restore_signals(held);
}

static int refuse(const char *program, int cause)
{
	if (cause == ENOENT && g_file_test(program, G_FILE_TEST_IS_REGULAR))
		say(strchr(program, '/') ? "cannot run %s: its interpreter was not found"
					 : "%s is not on the PATH; write ./ before it",
		    program);
	else
		say("cannot run %s: %s", program, g_strerror(cause));
	return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int child_check(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);
	if (path)
		return 0;
	return refuse(program,
		      strchr(program, '/') && access(program, F_OK) == 0 ? EACCES : ENOENT);
}

int child_request_to_end(const struct held_signals *held)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t pending;
	sigpending(&pending);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		struct sigaction action;
		sigaction(numbers[i], NULL, &action);
		if (sigismember(&pending, numbers[i]) && action.sa_handler != SIG_IGN &&
		    !sigismember(&held->mask, numbers[i]))
			return numbers[i];
	}
	return 0;
}

static bool must_pass_on(const siginfo_t *info, pid_t child)
{
	if (info->si_code != SI_KERNEL)
		return info->si_pid != child && info->si_pid != getpid();
	/* A terminal signals its whole foreground group, but a hang-up only the session's leader.
	 */
	return getpgid(child) != getpgrp() || info->si_signo == SIGALRM ||
	       (info->si_signo == SIGHUP && getsid(0) == getpid());
}

bool child_start(struct child *child, char *const *argv, char *const *environment,
		 const struct held_signals *held)
{
	/* It came during set-up, when there was no program to take it. */
	int request = child_request_to_end(held);
	*child = (struct child){ .wait_status = W_EXITCODE(0, request) };
	if (request)
		return false;

	/* Not g_spawn, which would undo `nohup` by resetting signals that the caller ignores. */
	child->pid = fork();
	if (child->pid < 0)
		child->wait_status = W_EXITCODE(refuse(argv[0], errno), 0);
	if (child->pid == 0) {
		restore_signals(held);
		execvpe(argv[0], argv, environment);
		_exit(refuse(argv[0], errno));
	}
	return child->pid > 0;
}

bool child_wait(struct child *child, gint64 until_us)
{
	sigset_t watched = watched_signals();
	while (waitpid(child->pid, &child->wait_status, WNOHANG) == 0) {
		gint64 left_us = MIN(until_us - g_get_monotonic_time(), G_USEC_PER_SEC - 1);
		if (left_us <= 0)
			return false;
		siginfo_t info;
		if (sigtimedwait(&watched, &info, &(struct timespec){ 0, left_us * 1000 }) > 0 &&
		    info.si_signo != SIGCHLD && must_pass_on(&info, child->pid))
			kill(child->pid, info.si_signo);
	}
	return true;
}

char *child_describe_end(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		return g_strdup_printf("exited with status %d", WEXITSTATUS(wait_status));
	int number = WTERMSIG(wait_status);
	const char *name = sigabbrev_np(number);
	return name ? g_strdup_printf("died of SIG%s (%s)", name, g_strsignal(number))
		    : g_strdup_printf("died of signal %d", number);
}

int child_mimic(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		return WEXITSTATUS(wait_status);

	/* A core of ours would replace the program's. */
	prctl(PR_SET_DUMPABLE, 0);
	int number = WTERMSIG(wait_status);
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
	/* Process 1 of a container cannot die of its own signal. */
	return EXIT_SIGNAL_BASE + number;
}
