/* Tests spans by cases worked by hand, and their unions and layers against a bitmap. */
#include <glib.h>

#include "analysis/base/span.h"

#define LAYERS 3

static void test_overlap(void)
{
	static const struct {
		const char *name;
		struct span a, b;
		int64_t want_ns;
	} cases[] = {
		{ "apart", { 0, 10 }, { 20, 30 }, 0 },
		{ "touching", { 0, 10 }, { 10, 30 }, 0 },
		{ "partial", { 0, 10 }, { 6, 30 }, 4 },
		{ "nested", { 0, 10 }, { 2, 5 }, 3 },
		{ "empty", { 0, 10 }, { 5, 5 }, 0 },
		{ "reversed", { 0, 10 }, { 8, 2 }, 0 },
		{ "unbounded", { INT64_MIN, INT64_MAX }, { -3, 4 }, 7 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_test_message("%s", cases[i].name);
		g_assert_cmpint(span_overlap_ns(cases[i].a, cases[i].b), ==, cases[i].want_ns);
		g_assert_cmpint(span_overlap_ns(cases[i].b, cases[i].a), ==, cases[i].want_ns);
	}
}

/* The oracle has a bit for each ns. */
static uint64_t bits_before(int64_t time_ns)
{
	return (UINT64_C(1) << time_ns) - 1;
}

static void test_unions_and_layers(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int round = 0; round < 2000; round++) {
		struct interval_union unions[LAYERS] = { 0 }, layers[LAYERS] = { 0 };
		uint64_t bits[LAYERS] = { 0 };
		for (int64_t start_ns = 0; start_ns < 50;
		     start_ns += g_rand_int_range(random, 0, 8)) {
			struct span span = { start_ns, start_ns + g_rand_int_range(random, 0, 12) };
			int layer = g_rand_int_range(random, 0, LAYERS);
			union_add(&unions[layer], span);
			layers_add(layers, LAYERS, layer, span);
			bits[layer] |= bits_before(span.end_ns) & ~bits_before(span.start_ns);

			int64_t time_ns = start_ns + g_rand_int_range(random, 0, 12);
			g_assert_cmpint(union_before_ns(unions[layer], time_ns), ==,
					__builtin_popcountll(bits[layer] & bits_before(time_ns)));
		}

		g_assert_cmpint(union_shared_ns(unions[0], unions[1], layers[1]), ==,
				__builtin_popcountll(bits[0] & bits[1]));
		uint64_t taken = 0;
		for (int layer = 0; layer < LAYERS; taken |= bits[layer++]) {
			g_assert_cmpint(unions[layer].total_ns, ==,
					__builtin_popcountll(bits[layer]));
			g_assert_cmpint(layer_ns(layers, layer), ==,
					__builtin_popcountll(bits[layer] & ~taken));
		}
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/span/overlap", test_overlap);
	g_test_add_func("/span/unions-and-layers", test_unions_and_layers);
	return g_test_run();
}
