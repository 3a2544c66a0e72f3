#include "analysis/metrics/activity.h"

#define BIT(what) (1U << (what))
#define BOTH_WAYS (BIT(CLASS_COPY + DIRECTION_H2D) | BIT(CLASS_COPY + DIRECTION_D2H))

enum activity_state activity_state(const struct activity *activity)
{
	unsigned running = activity->running;
	if (running & BIT(CLASS_COMPUTE))
		return running & BIT(RUNNING_ANY_COPY) ? ACTIVITY_BOTH : ACTIVITY_COMPUTE_ONLY;
	if (running & (BIT(RUNNING_ANY_COPY) | BIT(RUNNING_PULL)))
		return ACTIVITY_COPY_ONLY;
	if (running & BIT(CLASS_COMM))
		return ACTIVITY_COMM_ONLY;
	if (running & BIT(CLASS_MEMSET))
		return ACTIVITY_OTHER;
	if (running & BIT(RUNNING_UNKNOWN))
		return ACTIVITY_UNTRACED;
	return running & BIT(RUNNING_UNACCOUNTED) ? ACTIVITY_UNACCOUNTED : ACTIVITY_IDLE;
}

bool activity_next(struct activity *activity, int64_t until_ns, struct span *time,
		   enum activity_state *state)
{
	unsigned running = activity->running;
	if (!running || until_ns <= activity->now_ns) {
		activity->now_ns = MAX(activity->now_ns, until_ns);
		return false;
	}
	for (unsigned rest = running; rest; rest &= rest - 1)
		until_ns = MIN(until_ns, activity->until_ns[__builtin_ctz(rest)]);
	*time = (struct span){ activity->now_ns, until_ns };
	*state = activity_state(activity);

	struct activity_times *times = &activity->times;
	int64_t length_ns = span_ns(*time);
	times->state_ns[*state] += length_ns;
	times->bidirectional_ns += (running & BOTH_WAYS) == BOTH_WAYS ? length_ns : 0;
	for (unsigned rest = running; rest; rest &= rest - 1) {
		int what = __builtin_ctz(rest);
		times->running_ns[what] += length_ns;
		times->hidden_ns[what] += running & BIT(CLASS_COMPUTE) ? length_ns : 0;
		if (activity->until_ns[what] == until_ns)
			activity->running &= ~BIT(what);
	}
	activity->now_ns = until_ns;
	return true;
}

void activity_advance(struct activity *activity, int64_t until_ns)
{
	struct span time;
	enum activity_state state;
	while (activity_next(activity, until_ns, &time, &state))
		continue;
}

static void run_until(struct activity *activity, unsigned what, int64_t end_ns)
{
	activity->running |= BIT(what);
	activity->until_ns[what] = MAX(activity->until_ns[what], end_ns);
}

void activity_add(struct activity *activity, unsigned what, struct span time)
{
	if (time.end_ns <= MAX(time.start_ns, activity->now_ns))
		return;
	activity_advance(activity, time.start_ns);
	run_until(activity, what, time.end_ns);
	if (what >= CLASS_COPY && what < RUNNING_ANY_COPY)
		run_until(activity, RUNNING_ANY_COPY, time.end_ns);
}
