#include "tracepoints/gate/passage.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoints/process/clock.h"

/* The results of cuStreamEndCapture() that leave the stream out of its capture, besides success. */
#define CAPTURE_INVALIDATED 901
#define CAPTURE_UNJOINED 904

static struct gate *const gate = &cutide_gate_2;
static _Atomic pid_t keeper; /* a forked child has no bridge to open the gate again */
_Thread_local __attribute__((tls_model("initial-exec"))) bool passage_inside;

static bool is_inside(void)
{
	return passage_inside;
}

static void exempt_thread(void)
{
	passage_inside = true;
}

static void set(enum gate_group group, enum gate_state state)
{
	keeper = getpid();
	if (atomic_exchange(&gate->groups[group].state, state) > state)
		syscall(SYS_futex, &gate->groups[group].state, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static uint64_t patience_ns(enum gate_group group, unsigned state)
{
	if (state == GATE_CLOSED)
		return group == GATE_LAUNCHES ? GATE_LAUNCHES_CLOSED_NS : GATE_CLOSED_NS;
	return state == GATE_SLOW ? GATE_SLOW_NS : 0;
}

/* A call counts itself before it reads the state, and the bridge does the reverse. */
static __attribute__((noinline)) void wait_to_enter(enum gate_group group)
{
	int saved_errno = errno;
	uint64_t arrived_ns = clock_now_ns();
	gate->waiting++;
	while (keeper == getpid()) {
		unsigned state = gate->groups[group].state;
		uint64_t waited_ns = clock_now_ns() - arrived_ns;
		if (waited_ns >= patience_ns(group, state))
			break;
		uint64_t left_ns = patience_ns(group, state) - waited_ns;
		gate->groups[group].calls--;
		syscall(SYS_futex, &gate->groups[group].state, FUTEX_WAIT_PRIVATE, state,
			&(struct timespec){ (time_t)(left_ns / NS_PER_S),
					    (long)(left_ns % NS_PER_S) });
		gate->groups[group].calls++;
	}
	gate->waiting--;
	errno = saved_errno;
}

struct gate cutide_gate_2 = {
	.is_inside = is_inside, .exempt_thread = exempt_thread, .set = set, .wait = wait_to_enter
};

static bool replace_context(void *old, void *new)
{
	for (int i = 0; i < GATE_MAX_CONTEXTS; i++)
		if (atomic_compare_exchange_strong(&gate->contexts[i], &(void *){ old }, new))
			return true;
	return false;
}

static inline int call_observed(const struct target *target, void *words[CALL_WORDS])
{
	Caller *observer = gate->observer;
	return observer ? observer(target, words) : target_call(target, words);
}

static int call_for_contexts(const struct target *target, void *words[CALL_WORDS])
{
	int result = call_observed(target, words);
	enum role role = target->role;
	if (role == ROLE_CREATE && !result && !replace_context(NULL, *(void **)words[0]))
		gate->overrun = true;
	if (role == ROLE_DESTROY && !result)
		replace_context(words[0], NULL);
	if (role == ROLE_DESTROY || role == ROLE_RELEASE)
		gate->destructions++;
	if (role == ROLE_BEGIN_CAPTURE && !result)
		gate->captures++;
	if (role == ROLE_END_CAPTURE &&
	    (!result || result == CAPTURE_INVALIDATED || result == CAPTURE_UNJOINED))
		gate->captures--;
	return result;
}

static enum gate_group group_of(enum role role)
{
	if (role < ROLE_UNIFIED)
		return role < ROLE_LAUNCH ? GATE_CONTEXTS : GATE_LAUNCHES;
	return role >= ROLE_COPY && role <= ROLE_QUERY ? GATE_WAITS : GATE_OTHERS;
}

void passage_bind(struct target *target, DriverFunction *function)
{
	target->function = function;
	if (target->role == ROLE_LAUNCH || target->role >= ROLE_OTHER)
		target->fast_path = &gate->groups[group_of(target->role)];
}

int passage_call(const struct target *target, void *words[CALL_WORDS])
{
	enum role role = target->role;
	if (passage_inside)
		return target_call(target, words);
	if (role == ROLE_GRAPH_LAUNCH)
		gate->uses_graphs = true;
	if (role == ROLE_UNIFIED)
		gate->uses_unified = true;
	enum gate_group group = group_of(role);
	gate->groups[group].calls++;
	if (gate->groups[group].state != GATE_OPEN)
		wait_to_enter(group);
	passage_inside = true;
	int result = group == GATE_CONTEXTS   ? call_for_contexts(target, words)
		     : role == ROLE_LAZY_LOAD ? target_call(target, words)
					      : call_observed(target, words);
	passage_leave(&gate->groups[group]);
	return result;
}
