#include "tracepoints/cupti/ending.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoints/cupti/buffers.h"
#include "tracepoints/process/clock.h"

/* How long an exit waits for a last flush that makes no progress, and a crash waits in all. */
#define EXIT_TIMEOUT_NS (5 * NS_PER_S)
#define CRASH_TIMEOUT_NS NS_PER_S
#define POLL_NS 200000

static const int crash_signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };

static pid_t owner;	  /* a forked child has neither our thread nor a working CUPTI */
static atomic_int ending; /* a futex: glibc 2.28 has no semaphore that waits by our clock */
static atomic_int exit_status, crash_signal;
static atomic_bool released;

/* All of this is safe in a signal handler. */
static void begin_ending(void)
{
	ending = 1;
	syscall(SYS_futex, &ending, FUTEX_WAKE_PRIVATE, 1);
}

static bool await(const atomic_bool *done, uint64_t timeout_ns)
{
	uint64_t deadline_ns = clock_now_ns() + timeout_ns;
	while (!*done && clock_now_ns() < deadline_ns)
		clock_sleep_ns(POLL_NS);
	return *done;
}

/* Another thread crashed first, and our handler delays it. Its signal must end the process. */
static void await_death(void)
{
	static const atomic_bool never;
	await(&never, 2 * CRASH_TIMEOUT_NS);
}

/* False if there is nothing to wait for. */
static bool begin_exit(int status)
{
	static atomic_flag called = ATOMIC_FLAG_INIT;
	if (getpid() != owner || atomic_flag_test_and_set(&called))
		return false;
	exit_status = status;
	begin_ending();
	return true;
}

/* It may come from a signal handler, so the flush may never end. */
void ending_hold_quick_exit(int status)
{
	if (begin_exit(status))
		await(&released, CRASH_TIMEOUT_NS);
}

static void hold_exit(int status, void *unused)
{
	(void)unused;
	if (!begin_exit(status))
		return;
	uint64_t callback_count;
	do
		callback_count = buffers_callback_count();
	while (!await(&released, EXIT_TIMEOUT_NS) && callback_count != buffers_callback_count());
	if (crash_signal)
		await_death();
}

static void on_crash(int number, siginfo_t *info, void *context)
{
	(void)context;
	int saved_errno = errno, none = 0;
	if (getpid() == owner) {
		if (atomic_compare_exchange_strong(&crash_signal, &none, number)) {
			begin_ending();
			await(&released, CRASH_TIMEOUT_NS);
		} else {
			await_death();
		}
	}
	signal(number, SIG_DFL);
	/* A real fault recurs when the handler returns, and so reaches a core dump unchanged. */
	if (!info || info->si_code <= 0 || number == SIGBUS)
		raise(number);
	errno = saved_errno;
}

void ending_init(void)
{
	owner = getpid();
}

void ending_catch_exit(void)
{
	on_exit(hold_exit, NULL);
}

void ending_catch_crashes(bool on)
{
	const struct sigaction plain = { .sa_handler = SIG_DFL };
	const struct sigaction ours = { .sa_sigaction = on_crash,
					.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART };
	/* Not in process 1 of a container, which would survive the signal that we raise. */
	for (size_t i = 0; owner != 1 && i < sizeof crash_signals / sizeof *crash_signals; i++) {
		struct sigaction current;
		if (sigaction(crash_signals[i], NULL, &current) == 0 &&
		    current.sa_handler == (on ? plain : ours).sa_handler)
			sigaction(crash_signals[i], on ? &ours : &plain, NULL);
	}
}

bool ending_has_begun(void)
{
	return ending;
}

bool ending_await(uint64_t duration_ns, struct end *end)
{
	uint64_t deadline_ns = clock_now_ns() + duration_ns;
	struct timespec deadline = { (time_t)(deadline_ns / NS_PER_S),
				     (long)(deadline_ns % NS_PER_S) };
	while (!ending && clock_now_ns() < deadline_ns)
		syscall(SYS_futex, &ending, FUTEX_WAIT_BITSET_PRIVATE, 0, &deadline, NULL,
			FUTEX_BITSET_MATCH_ANY);
	if (!ending)
		return false;
	/* From here on, the waits of the last flush are not cut short. */
	ending = 0;

	*end = crash_signal ? (struct end){ ENDING_SIGNAL, (uint8_t)crash_signal }
			    : (struct end){ ENDING_EXIT, (uint8_t)exit_status };
	/*
	 * If the damage makes this thread fault too, our handler must run, so that the first signal
	 * is still the one that kills.
	 */
	sigset_t faults;
	sigemptyset(&faults);
	for (size_t i = 0; crash_signal && i < sizeof crash_signals / sizeof *crash_signals; i++)
		sigaddset(&faults, crash_signals[i]);
	pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
	return true;
}

void ending_release(void)
{
	released = true;
}
