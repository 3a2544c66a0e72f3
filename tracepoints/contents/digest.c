#include "tracepoints/contents/digest.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoints/contents/hash.h"
#include "tracepoints/process/cancellation.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"
#include "tracepoints/process/readable.h"
#include "tracepoints/providers/gpu_provider.h"

#define BUDGET_DIVISOR 100
/* No more is saved up, so that no call is held for longer. */
#define MAX_BUDGET_NS (100 * (int64_t)NS_PER_MS)
#define FIXED_COST_NS 3000
/* What a hash takes beyond so many times its expected cost is another thread's time. */
#define PREEMPTED_FACTOR 8
/* The speed is measured on hashes of at least a MiB. Until then, this is a slow machine's. */
#define MIB (1 << 20)
#define FIRST_NS_PER_MIB 150000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t budget_ns;
static uint64_t earned_until_ns; /* 0 while paused */
static _Atomic int64_t ns_per_mib = FIRST_NS_PER_MIB;

static unsigned char secret[HASH_SECRET_BYTES];
static bool has_secret;

static void make_secret(void)
{
	int cancel_state = cancellation_disable();
	has_secret = getrandom(secret, sizeof secret, GRND_NONBLOCK) == sizeof secret;
	cancellation_restore(cancel_state);
}

/* Needs the lock. */
static void earn(void)
{
	if (!earned_until_ns)
		return;
	uint64_t earned_ns = (clock_now_ns() - earned_until_ns) / BUDGET_DIVISOR;
	earned_until_ns += earned_ns * BUDGET_DIVISOR;
	budget_ns += (int64_t)earned_ns;
	if (budget_ns > MAX_BUDGET_NS)
		budget_ns = MAX_BUDGET_NS;
}

void digest_resume_budget(uint64_t since_ns)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, make_secret);
	pthread_mutex_lock(&lock);
	if (has_secret && (!earned_until_ns || since_ns < earned_until_ns))
		earned_until_ns = since_ns;
	pthread_mutex_unlock(&lock);
}

void digest_pause_budget(void)
{
	pthread_mutex_lock(&lock);
	earn();
	earned_until_ns = 0;
	pthread_mutex_unlock(&lock);
}

/* Takes that much from the budget if it is there, or if `owed`. Returns what there was. */
static int64_t spend(int64_t cost_ns, bool owed)
{
	pthread_mutex_lock(&lock);
	earn();
	int64_t had_ns = budget_ns;
	if (owed || had_ns >= cost_ns)
		budget_ns -= cost_ns;
	pthread_mutex_unlock(&lock);
	return had_ns;
}

int64_t digest_budget_ns(void)
{
	return spend(0, false);
}

int64_t digest_cost_ns(size_t bytes)
{
	return FIXED_COST_NS + (int64_t)((double)bytes / MIB * (double)ns_per_mib);
}

/* With MS_ASYNC, msync() does nothing but look. The C library's is a point of cancellation. */
static bool is_mapped(const void *address, size_t bytes)
{
	uintptr_t offset = (uintptr_t)address % (uintptr_t)getpagesize();
	return syscall(SYS_msync, (uintptr_t)address - offset, bytes + offset, MS_ASYNC) == 0;
}

/* The GPU also copies pinned memory that has been protected since, or whose file was cut short. */
static bool may_read(const char *address, size_t bytes)
{
	return is_mapped(address, bytes) && is_readable(address) &&
	       is_readable(address + bytes - 1);
}

bool digest_take(const void *address, size_t bytes, struct digest *digest)
{
	uint64_t start_ns = clock_now_ns();
	int64_t expected_ns = digest_cost_ns(bytes);
	if (spend(expected_ns, false) < expected_ns)
		return false;
	bool readable = may_read(address, bytes);
	if (readable)
		*digest = hash_bytes(address, bytes, secret);
	uint64_t end_ns = clock_now_ns();
	EMIT(cutide, overhead, .thread = identity_thread(), .start_ns = start_ns, .end_ns = end_ns,
	     .kind = OVERHEAD_CHECK);
	int64_t spent_ns = (int64_t)(clock_now_ns() - start_ns);
	if (spent_ns > PREEMPTED_FACTOR * expected_ns)
		spent_ns = PREEMPTED_FACTOR * expected_ns;
	spend(spent_ns - expected_ns, true);
	if (readable && bytes >= MIB)
		ns_per_mib =
			(3 * ns_per_mib + (int64_t)((double)spent_ns * MIB / (double)bytes)) / 4;
	return readable;
}
