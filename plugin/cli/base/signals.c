#include "plugin/cli/base/signals.h"

#include <glib.h>
#include <sys/time.h>

/* Each list ends with 0. */
static const int termination[] = { SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGALRM,
				   SIGXCPU, SIGUSR1, SIGUSR2, 0 };
static const int forwarded[] = { SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGALRM,
				 SIGPIPE, SIGUSR1, SIGUSR2, 0 };
static const int exit_requests[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0 };
static const int write_errors[] = { SIGPIPE, SIGXFSZ, 0 };

static sigset_t blocked, saved_mask;
static sighandler_t callers_sigchld;

static struct sigaction saved_actions[NSIG];
static bt_interrupter *target;
static volatile sig_atomic_t caught;

static bool is_ignored(int number)
{
	struct sigaction action;
	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void block(const int *numbers, bool even_ignored)
{
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	for (; *numbers; numbers++)
		if (even_ignored || !is_ignored(*numbers))
			sigaddset(&blocked, *numbers);
	sigprocmask(SIG_BLOCK, &blocked, &saved_mask);
}

void signals_init(void)
{
	/* While SIGCHLD is ignored, the kernel throws exit statuses away. */
	callers_sigchld = signal(SIGCHLD, SIG_DFL);
}

void signals_hold(void)
{
	/* The program may install a handler for a signal that it inherits as ignored. */
	block(forwarded, true);
}

void signals_defer(void)
{
	block(termination, false);
}

void signals_restore(void)
{
	sigprocmask(SIG_SETMASK, &saved_mask, NULL);
}

void signals_restore_for_program(void)
{
	signal(SIGCHLD, callers_sigchld);
	signals_restore();
}

int signals_take(int64_t timeout_us, siginfo_t *info)
{
	struct timespec timeout = { timeout_us / G_USEC_PER_SEC,
				    timeout_us % G_USEC_PER_SEC * 1000 };
	int number = sigtimedwait(&blocked, info, &timeout);
	return MAX(number, 0);
}

void signals_discard(void)
{
	while (signals_take(0, NULL))
		;
}

void signals_release(void)
{
	signals_discard();
	signals_restore();
}

bool signals_pipe_broke(void)
{
	sigset_t pending;
	sigpending(&pending);
	return sigismember(&pending, SIGPIPE) && !is_ignored(SIGPIPE);
}

int signals_exit_request(void)
{
	sigset_t pending;
	sigpending(&pending);
	for (const int *number = exit_requests; *number; number++)
		if (sigismember(&pending, *number) && !is_ignored(*number) &&
		    !sigismember(&saved_mask, *number))
			return *number;
	return 0;
}

bool signals_sleep(int milliseconds)
{
	int number = signals_take(milliseconds * INT64_C(1000), NULL);
	if (number == 0 || number == SIGCHLD)
		return true;
	/* It stays pending until signals_restore(). */
	raise(number);
	return false;
}

void signals_unblock_all(G_GNUC_UNUSED void *unused)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_ignore(int number)
{
	signal(number, SIG_IGN);
}

static void interrupt(int number)
{
	caught = number;
	/* It only sets a flag. NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c) */
	bt_interrupter_set(target);
}

static void handle(int number, sighandler_t handler, bool once)
{
	struct sigaction action = { .sa_handler = is_ignored(number) ? SIG_IGN : handler,
				    .sa_flags = once ? (int)SA_RESETHAND : 0 };
	sigaction(number, &action, &saved_actions[number]);
}

static void restore_actions(const int *numbers)
{
	for (; *numbers; numbers++)
		sigaction(*numbers, &saved_actions[*numbers], NULL);
}

void signals_begin_interrupting(bt_interrupter *interrupter)
{
	target = interrupter;
	/* Only SIGINT is caught just once, since timeout(1) sends its signal twice. */
	for (const int *number = termination; *number; number++)
		handle(*number, interrupt, *number == SIGINT);
	handle(SIGPIPE, interrupt, false);
	handle(SIGXFSZ, SIG_IGN, false);
}

void signals_end_interrupting(void)
{
	restore_actions(termination);
	restore_actions(write_errors);
	if (caught)
		signals_die_of(caught);
}

void signals_interrupt_on_stop(bt_interrupter *interrupter, int64_t duration_ns)
{
	target = interrupter;
	/* The timer needs SIGALRM even if our caller ignores it. */
	signal(SIGALRM, SIG_DFL);
	for (const int *number = (const int[]){ SIGALRM, SIGINT, SIGTERM, SIGHUP, 0 }; *number;
	     number++)
		handle(*number, interrupt, true);
	int64_t duration_us = duration_ns ? duration_ns / 1000 + 1 : 0;
	struct itimerval timer = { .it_value = { duration_us / G_USEC_PER_SEC,
						 duration_us % G_USEC_PER_SEC } };
	setitimer(ITIMER_REAL, &timer, NULL);
}

void signals_die_of(int number)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
}
