/* Tests how large the ring buffers are made on hosts of different sizes. */
#include "plugin/cli/session/buffers.h"

#include <string.h>

#define KIB(n) ((uint64_t)(n) << 10)
#define MIB(n) ((uint64_t)(n) << 20)
#define GIB(n) ((uint64_t)(n) << 30)

static void test_plans(void)
{
	static const struct {
		const char *name;
		struct buffer_room room;
		uint64_t requested_bytes, expected_bytes; /* 0 expected: refused */
	} cases[] = {
		{ "laptop", { 8, GIB(8), GIB(16) }, 0, MIB(32) },
		{ "many CPUs share 1 GiB", { 224, GIB(500), GIB(1000) }, 0, MIB(4) },
		{ "more CPUs still get 2 MiB each", { 1024, GIB(500), GIB(1000) }, 0, MIB(2) },
		{ "Docker leaves three quarters", { 4, MIB(64), GIB(16) }, 0, MIB(4) },
		{ "Docker leaves half", { 16, MIB(64), GIB(16) }, 0, MIB(2) },
		{ "Docker on a large host", { 224, MIB(64), GIB(1000) }, 0, KIB(128) },
		{ "little memory", { 8, GIB(8), MIB(512) }, 0, MIB(8) },
		{ "full /dev/shm", { 8, KIB(100), GIB(16) }, 0, 0 },
		{ "a wish is rounded up", { 8, GIB(8), GIB(16) }, MIB(3), MIB(4) },
		{ "a wish that leaves no room for counters", { 4, MIB(64), GIB(16) }, MIB(16), 0 },
		{ "the largest wish", { 4, GIB(8), GIB(16) }, INT64_MAX, 0 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_test_message("%s", cases[i].name);
		g_autoptr(GError) error = NULL;
		struct buffer_plan plan = { 0 };
		bool fits = buffers_plan(cases[i].room, cases[i].requested_bytes, &plan, &error);
		g_assert_cmpuint(buffers_bytes_per_cpu(plan), ==, cases[i].expected_bytes);
		if (fits) {
			g_assert_cmpuint(plan.subbuffers, >=, 2);
			g_assert_cmpuint(plan.subbuffer_bytes, >=, KIB(32));
		} else {
			g_assert_nonnull(strstr(error->message, "--shm-size"));
		}
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/buffers/plans", test_plans);
	return g_test_run();
}
