/*
 * All of the command's signal handling; child.h builds on it. Signal settings belong to the whole
 * process, so they are kept here, and only one hold or deferral can be in force at a time. Unless
 * stated otherwise, a signal that our caller ignores, as under `nohup`, stays ignored.
 *
 * The termination signals are SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGXCPU, SIGUSR1 and
 * SIGUSR2.
 */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <signal.h>
#include <stdbool.h>

/* Must come first. It makes children waitable, even if our caller ignores SIGCHLD. */
void signals_init(void);

/* Blocks SIGCHLD and every signal that can be forwarded to a traced program. */
void signals_hold(void);

/* During a hold: forgets the signals that have come so far. */
void signals_discard(void);

/* During a hold: whether a write to a closed pipe would have killed this process. */
bool signals_pipe_broke(void);

/* Ends a hold. Pending signals are discarded: they were meant for the program, which has ended. */
void signals_release(void);

/* During a hold: the pending signal that asks this process to exit, or 0. */
int signals_exit_request(void);

/* Blocks SIGCHLD and the termination signals, so that there is time to remove temporary files. */
void signals_defer(void);

/* During a deferral: sleeps until a child ends, or for that long. False if we must terminate. */
bool signals_sleep(int milliseconds);

/* Undoes a hold or a deferral. A signal that is pending then takes effect. */
void signals_restore(void);

/* Before exec(): undoes a hold and signals_init(), which leaves our caller's settings. */
void signals_restore_for_program(void);

/* Takes one held or deferred signal and returns its number, or 0 after the timeout. */
int signals_take(int64_t timeout_us, siginfo_t *info);

/* Unblocks every signal. A GSpawnChildSetupFunc, for programs that must not inherit a hold. */
void signals_unblock_all(void *unused);

void signals_ignore(int number);

/*
 * Makes the termination signals and SIGPIPE set `interrupter`, and makes the limit on file size an
 * error of the write. A second Ctrl-C ends the process at once.
 */
void signals_begin_interrupting(bt_interrupter *interrupter);

/* Undoes that. If one of those signals came meanwhile, the process now dies of it. */
void signals_end_interrupting(void);

/*
 * For the rest of the process's life, makes SIGINT, SIGTERM and SIGHUP set `interrupter`; the same
 * signal again ends the process. It is also set after `duration_ns`, unless that is 0.
 */
void signals_interrupt_on_stop(bt_interrupter *interrupter, int64_t duration_ns);

/* Dies of that signal. It returns in process 1 of a container, which cannot. */
void signals_die_of(int number);
