/* The activity accumulator against a count of every nanosecond. */
#include <glib.h>

#include "analysis/metrics/activity.h"

#define LENGTH_NS 400
#define ROUNDS 300

static enum activity_state state_of(const bool *running)
{
	if (running[CLASS_COMPUTE] && running[RUNNING_ANY_COPY])
		return ACTIVITY_BOTH;
	if (running[CLASS_COMPUTE] || running[RUNNING_ANY_COPY])
		return running[CLASS_COMPUTE] ? ACTIVITY_COMPUTE_ONLY : ACTIVITY_COPY_ONLY;
	if (running[CLASS_COMM] || running[CLASS_MEMSET])
		return running[CLASS_COMM] ? ACTIVITY_COMM_ONLY : ACTIVITY_OTHER;
	return running[RUNNING_UNKNOWN] ? ACTIVITY_UNTRACED : ACTIVITY_IDLE;
}

static void check_round(GRand *chance)
{
	static const unsigned choices[] = { CLASS_COMPUTE,
					    CLASS_COMM,
					    CLASS_MEMSET,
					    CLASS_COPY + DIRECTION_H2D,
					    CLASS_COPY + DIRECTION_D2H,
					    CLASS_COPY + DIRECTION_P2P,
					    RUNNING_UNKNOWN };
	bool running[LENGTH_NS][RUNNING_COUNT] = { 0 };
	struct activity activity = { 0 };
	activity_add(&activity, RUNNING_TRACER, (struct span){ 0, LENGTH_NS });
	for (int start = 0; start < LENGTH_NS - 50; start += g_rand_int_range(chance, 0, 25)) {
		unsigned what = choices[g_rand_int_range(chance, 0, G_N_ELEMENTS(choices))];
		int end = start + g_rand_int_range(chance, 0, 50);
		activity_add(&activity, what, (struct span){ start, end });
		for (int ns = start; ns < end; ns++) {
			running[ns][what] = true;
			running[ns][RUNNING_ANY_COPY] |=
				what >= CLASS_COPY && what != RUNNING_UNKNOWN;
		}
	}
	activity_advance(&activity, INT64_MAX);

	struct activity_times want = { 0 };
	for (int ns = 0; ns < LENGTH_NS; ns++) {
		bool *now = running[ns];
		now[RUNNING_TRACER] = true;
		want.state_ns[state_of(now)]++;
		want.bidirectional_ns +=
			now[CLASS_COPY + DIRECTION_H2D] && now[CLASS_COPY + DIRECTION_D2H];
		for (int what = 0; what < RUNNING_COUNT; what++) {
			want.running_ns[what] += now[what];
			want.hidden_ns[what] += now[what] && now[CLASS_COMPUTE];
		}
	}
	g_assert_cmpmem(&activity.times, sizeof(want), &want, sizeof(want));
}

static void test_random(void)
{
	g_autoptr(GRand) chance = g_rand_new_with_seed(1);
	for (int round = 0; round < ROUNDS; round++)
		check_round(chance);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/activity/random", test_random);
	return g_test_run();
}
