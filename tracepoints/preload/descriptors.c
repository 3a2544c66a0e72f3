/*
 * LTTng-UST reports each descriptor to its "fd tracker", under a lock, and then uses the number
 * that the tracker returns. The tracker is in another of its libraries, so ours takes its place.
 */
#include "tracepoints/preload/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoints/preload/libc.h"
#include "tracepoints/preload/opening.h"
#include "tracepoints/process/clock.h"

/* The longest that an opener may hold up a close(), as when a daemon does not answer. */
#define BUSY_LIMIT_NS (100 * NS_PER_MS)
/* Some 20 ms, which is all that a standard descriptor costs if it stays closed. */
#define MAX_REOPENING_PAUSES 256
#define REFUSAL_NS (3 * NS_PER_S)
/* A channel takes 1, and 2 for each CPU; a daemon 3, and 1 for each CPU; and libunwind 2. */
#define DESCRIPTORS_PER_CPU 3
#define DESCRIPTORS_BESIDES 6

EXPORT void lttng_ust_lock_fd_tracker(void);
EXPORT void lttng_ust_unlock_fd_tracker(void);
EXPORT int lttng_ust_add_fd_to_tracker(int descriptor);
EXPORT void lttng_ust_delete_fd_from_tracker(int descriptor);

/* Any thread reads these. Only the holder of the lock writes them. */
static atomic_bool kept[DESCRIPTORS_LIMIT];
static atomic_uint count;

/* The holder of the lock, and a thread in the bridge, while each may have a low descriptor. */
static struct opener {
	_Atomic pid_t process; /* a child has descriptors of its own, and not the thread */
	_Atomic pthread_t thread;
	_Atomic uint64_t until_ns;
} tracer, bridge;
static atomic_int replacing; /* the program's threads that are in dup2() or dup3() */

static void (*_Atomic real_lock)(void), (*_Atomic real_unlock)(void);
static unsigned depth;
static int closing = -1; /* what the holder of the lock has asked to close */

unsigned descriptors_next(unsigned first)
{
	while (count && first < DESCRIPTORS_LIMIT && !kept[first])
		first++;
	return count && first < DESCRIPTORS_LIMIT ? first : DESCRIPTORS_LIMIT;
}

bool descriptors_has(int descriptor)
{
	return (unsigned)descriptor < DESCRIPTORS_LIMIT && kept[descriptor];
}

void descriptors_note_close(int descriptor)
{
	if (tracer.thread && tracer.thread == pthread_self())
		closing = descriptor;
}

static bool is_opening(const struct opener *opener)
{
	uint64_t until_ns = opener->until_ns;
	return until_ns && clock_now_ns() < until_ns && opener->process == getpid();
}

/* An opener closes only what is its own. If it waited, the two would wait for each other. */
static bool must_wait(void)
{
	return (is_opening(&tracer) || is_opening(&bridge)) && tracer.thread != pthread_self() &&
	       bridge.thread != pthread_self();
}

void descriptors_await_openers(void)
{
	while (must_wait())
		clock_pause_briefly();
}

void descriptors_begin_replacing(void)
{
	for (replacing++; must_wait(); replacing++) {
		replacing--;
		descriptors_await_openers();
	}
}

void descriptors_end_replacing(void)
{
	replacing--;
}

static bool is_open(int descriptor)
{
	return fcntl(descriptor, F_GETFD) >= 0;
}

/* A program that has just closed a standard descriptor expects its next file to get that number. */
static bool gives_way_to_reopening(void)
{
	static atomic_int pauses;
	bool vacant = !is_open(STDIN_FILENO) || !is_open(STDOUT_FILENO) || !is_open(STDERR_FILENO);
	if (vacant ? pauses >= MAX_REOPENING_PAUSES : pauses <= 0)
		return false;
	pauses += vacant ? 1 : -1;
	return vacant;
}

static void end_opening(struct opener *opener)
{
	/* Else it took too long, and the turn is another's. */
	if (opener->thread != pthread_self())
		return;
	opener->thread = 0;
	opener->until_ns = 0;
}

static bool try_opening(struct opener *opener)
{
	uint64_t until_ns = opener->until_ns;
	if (is_opening(opener) || !atomic_compare_exchange_strong(&opener->until_ns, &until_ns,
								  clock_now_ns() + BUSY_LIMIT_NS))
		return false;
	opener->process = getpid();
	opener->thread = pthread_self();
	while (replacing > 0 && clock_now_ns() < opener->until_ns)
		clock_pause_briefly();
	/* A forked child inherits the count, but not the thread. */
	if (clock_now_ns() >= opener->until_ns)
		replacing = 0;
	if (!gives_way_to_reopening())
		return true;
	end_opening(opener);
	return false;
}

static void begin_opening(struct opener *opener)
{
	while (!try_opening(opener))
		clock_pause_briefly();
}

EXPORT void cutide_opening_begin(void)
{
	begin_opening(&bridge);
}

EXPORT void cutide_opening_end(void)
{
	end_opening(&bridge);
}

/* As F_DUPFD_CLOEXEC, but up to the hard limit. */
static int duplicate(int descriptor, int least)
{
	struct rlimit limit, raised, found;
	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur > (rlim_t)least)
		return fcntl(descriptor, F_DUPFD_CLOEXEC, least);
	raised = (struct rlimit){ (rlim_t)least + 1, limit.rlim_max };
	if (prlimit(0, RLIMIT_NOFILE, &raised, &limit) != 0)
		return -1;
	int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, least);
	/* The program may have set a limit of its own meanwhile. */
	if (prlimit(0, RLIMIT_NOFILE, &limit, &found) == 0 && found.rlim_cur != raised.rlim_cur)
		setrlimit(RLIMIT_NOFILE, &found);
	return copy;
}

/* False if that number is taken. */
static bool duplicate_to(int descriptor, int number)
{
	int copy = is_open(number) ? -1 : duplicate(descriptor, number);
	if (copy >= 0 && copy != number)
		close(copy);
	return copy == number;
}

/*
 * A program closes them past closing.c if it makes the system call itself, or if this library was
 * not preloaded. /dev/null then takes their place, for LTTng-UST to close.
 */
static void replace_closed(void)
{
	unsigned lowest = descriptors_next(0);
	if (lowest == DESCRIPTORS_LIMIT || is_open((int)lowest))
		return;
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0)
		return;
	for (unsigned at = lowest; at < DESCRIPTORS_LIMIT; at = descriptors_next(at + 1))
		duplicate_to(null, (int)at);
	if (!descriptors_has(null))
		close(null);
}

/* The first call comes from LTTng-UST's constructor, whose thread may use the loader. */
static void set_up(const void *caller)
{
	Dl_info info;
	void *library = dlopen && dladdr(caller, &info)
				? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
				: NULL;
	if (!library)
		return;
	/* At exit it cancels its threads, and glibc aborts if it has no descriptor to load this. */
	dlopen("libgcc_s.so.1", RTLD_LAZY);
	real_unlock = dlsym(library, "lttng_ust_unlock_fd_tracker");
	real_lock = dlsym(library, "lttng_ust_lock_fd_tracker");
}

void lttng_ust_lock_fd_tracker(void)
{
	int saved_errno = errno;
	if (!real_lock)
		set_up(__builtin_return_address(0));
	if (real_lock)
		real_lock();
	if (depth++ == 0) {
		begin_opening(&tracer);
		replace_closed();
	}
	errno = saved_errno;
}

void lttng_ust_unlock_fd_tracker(void)
{
	if (depth && --depth == 0) {
		closing = -1;
		end_opening(&tracer);
	}
	if (real_unlock)
		real_unlock();
}

/*
 * The program keeps at least half of its hard limit. If a session would not fit in the rest, the
 * very first descriptor is refused, which turns LTTng-UST off.
 */
static bool has_room(rlim_t limit)
{
	if (count || limit >= DESCRIPTORS_LIMIT)
		return count < limit / 2;
	rlim_t cpus = (rlim_t)sysconf(_SC_NPROCESSORS_CONF);
	return DESCRIPTORS_PER_CPU * cpus + DESCRIPTORS_BESIDES <= limit / 2;
}

int lttng_ust_add_fd_to_tracker(int descriptor)
{
	if (descriptors_has(descriptor))
		return descriptor;
	struct rlimit limit;
	if (!is_open(descriptor) || getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return -1;
	/* After a refusal LTTng-UST reconnects at once, and only a failure to makes it wait. */
	static uint64_t refusing_until_ns;
	if (clock_now_ns() < refusing_until_ns)
		shutdown(descriptor, SHUT_RDWR);
	if (!has_room(limit.rlim_max)) {
		refusing_until_ns = clock_now_ns() + REFUSAL_NS;
		return -1;
	}
	int number = limit.rlim_max < DESCRIPTORS_LIMIT ? (int)limit.rlim_max : DESCRIPTORS_LIMIT;
	do
		number--;
	while (number > STDERR_FILENO && number != descriptor &&
	       (kept[number] || !duplicate_to(descriptor, number)));
	if (number <= STDERR_FILENO)
		return -1;
	kept[number] = true;
	count++;
	if (number != descriptor)
		close(descriptor);
	return number;
}

void lttng_ust_delete_fd_from_tracker(int descriptor)
{
	if (!descriptors_has(descriptor))
		return;
	/* Else its close() did not come here, as when this library is not preloaded. */
	if (closing == descriptor)
		syscall(SYS_close, descriptor);
	closing = -1;
	kept[descriptor] = false;
	count--;
}

bool descriptors_open_pipe(int ends[2], int flags)
{
	/* The real lock is not looked for from here. */
	if (!real_lock)
		return false;
	lttng_ust_lock_fd_tracker();
	int opened[2], count_kept = 0;
	if (syscall(SYS_pipe2, opened, flags) == 0) {
		for (int i = 0; i < 2; i++) {
			int number = lttng_ust_add_fd_to_tracker(opened[i]);
			count_kept += number >= 0;
			opened[i] = number >= 0 ? number : opened[i];
		}
		for (int i = 0; i < 2; i++) {
			ends[i] = count_kept == 2 ? opened[i] : -1;
			if (count_kept == 2)
				continue;
			close(opened[i]);
			lttng_ust_delete_fd_from_tracker(opened[i]);
		}
	}
	lttng_ust_unlock_fd_tracker();
	return count_kept == 2;
}
