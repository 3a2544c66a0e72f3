/* Tests the external sorter against qsort(). */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/compare.h"
#include "analysis/sort/sorter.h"

#define MAX_ITEM_BYTES 300
#define AMPLE_BYTES (48 << 20)

static char folder[] = "sorter-XXXXXX"; /* TMPDIR */

enum keys {
	RANDOM,
	FEW_DISTINCT,
	NEARLY_SORTED,
	DESCENDING,
};

static struct sort_key make_key(enum keys keys, GRand *random, size_t index)
{
	uint64_t a = g_rand_int(random), b = g_rand_int(random);
	switch (keys) {
	case RANDOM: /* of every length, from 0 to 64 bits */
		return (struct sort_key){ (a << 32 | b) >> a % 64, (b << 32 | a) >> b % 64 };
	case FEW_DISTINCT:
		return (struct sort_key){ a % 3, b % 2 };
	case NEARLY_SORTED:
		return (struct sort_key){ index + a % 100, 0 };
	default:
		return (struct sort_key){ UINT64_MAX - index, UINT64_MAX };
	}
}

/* An item begins with its index. Of its other words, some change with each item and some seldom. */
static const void *make_item(size_t index)
{
	static uint32_t words[MAX_ITEM_BYTES / 4];
	for (uint32_t i = 0; i < G_N_ELEMENTS(words); i++)
		words[i] = (uint32_t)(index >> i % 11) * (i * 2654435761U + 1);
	return words;
}

static int compare_entries(const void *left, const void *right)
{
	const struct heap_entry *a = left, *b = right;
	return 4 * ORDER(a->key.major, b->key.major) + 2 * ORDER(a->key.minor, b->key.minor) +
	       ORDER(a->index, b->index);
}

/* Returns the order in which the items must come back. */
static struct heap_entry *add_items(struct sorter *sorter, enum keys keys, size_t count)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct heap_entry *order = g_new(struct heap_entry, count + 1);
	for (size_t i = 0; i < count; i++) {
		order[i] = (struct heap_entry){ make_key(keys, random, i), i };
		sorter_add(sorter, order[i].key, make_item(i));
	}
	qsort(order, count, sizeof(*order), compare_entries);
	return order;
}

static void expect_items(struct sorter *sorter, const struct heap_entry *order, size_t count,
			 int item_bytes)
{
	for (size_t i = 0; i < count; i++) {
		const struct sort_key *key = sorter_peek(sorter);
		g_assert_cmpmem(key, sizeof(*key), &order[i].key, sizeof(*key));
		void *item = sorter_next(sorter);
		g_assert_cmpmem(item, item_bytes, make_item(order[i].index), item_bytes);
		memset(item, 0xAA, item_bytes); /* callers may change it */
	}
	g_assert_null(sorter_peek(sorter));
	g_assert_null(sorter_next(sorter));
	g_assert_cmpint(sorter_count(sorter), ==, count);
	g_assert_true(sorter_check(sorter, NULL));
}

static void test_order(void)
{
	static const struct {
		const char *name;
		enum keys keys;
		size_t count, item_bytes, memory_bytes;
	} cases[] = {
		{ "empty", RANDOM, 0, 8, AMPLE_BYTES },
		{ "one item", RANDOM, 1, 8, AMPLE_BYTES },
		{ "one batch", RANDOM, 1000, 12, AMPLE_BYTES },
		{ "several batches in memory", RANDOM, 20000, 128, AMPLE_BYTES },
		{ "stable within a batch", FEW_DISTINCT, 1000, 4, AMPLE_BYTES },
		{ "stable across batches", FEW_DISTINCT, 20000, 136, 4096 },
		{ "partly spilled", RANDOM, 20000, MAX_ITEM_BYTES, 1 << 20 },
		{ "no memory", RANDOM, 20000, MAX_ITEM_BYTES, 0 },
		{ "like a trace", NEARLY_SORTED, 20000, 136, 64 << 10 },
		{ "descending", DESCENDING, 20000, 16, 4096 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_test_message("%s", cases[i].name);
		g_autoptr(Sorter) sorter = sorter_new(cases[i].item_bytes, cases[i].memory_bytes);
		g_autofree struct heap_entry *order =
			add_items(sorter, cases[i].keys, cases[i].count);
		expect_items(sorter, order, cases[i].count, (int)cases[i].item_bytes);
	}
}

/* Makes a write past that offset of any file fail, as on a full disk. Returns the old limit. */
static rlim_t limit_file_size(rlim_t bytes)
{
	struct rlimit limit;
	g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &limit));
	g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ bytes, limit.rlim_max }));
	return limit.rlim_cur;
}

/*
 * Each pass reads one sorter into the next, as the analysis does. A pass holds about 1 MB, so the
 * file stays under its limit only if blocks that were read are reused.
 */
static void test_shared_store(void)
{
	const size_t count = 8000, item_bytes = 128;
	g_autoptr(Sorter) sorter = sorter_new(item_bytes, 64 << 10);
	g_autofree struct heap_entry *order = add_items(sorter, NEARLY_SORTED, count);
	rlim_t limit = limit_file_size(3 << 20);
	for (int pass = 0; pass < 20; pass++) {
		g_autoptr(Sorter) previous = sorter;
		sorter = sorter_new_beside(previous, item_bytes);
		g_assert_true(sorter_store(sorter) == sorter_store(previous));
		for (const struct sort_key *next; (next = sorter_peek(previous));) {
			struct sort_key key = *next;
			sorter_add(sorter, key, sorter_next(previous));
		}
	}
	limit_file_size(limit);
	expect_items(sorter, order, count, (int)item_bytes);
}

static void test_failure_to_spill(void)
{
	static const struct {
		const char *name;
		bool has_folder;
		size_t memory_bytes;
		int want_errno;
	} cases[] = {
		{ "no folder, and none needed", false, AMPLE_BYTES, 0 },
		{ "no folder", false, 4096, ENOENT },
		{ "the file cannot grow", true, 4096, EFBIG },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_test_message("%s", cases[i].name);
		if (!cases[i].has_folder)
			g_assert_no_errno(rmdir(folder));
		g_autoptr(Sorter) sorter = sorter_new(128, cases[i].memory_bytes);
		rlim_t limit = limit_file_size(200000);
		g_free(add_items(sorter, RANDOM, 20000));
		bool has_item = sorter_next(sorter) != NULL;
		limit_file_size(limit);

		g_autoptr(GError) error = NULL;
		g_assert_cmpint(has_item, ==, !cases[i].want_errno);
		g_assert_cmpint(sorter_check(sorter, &error), ==, !cases[i].want_errno);
		if (cases[i].want_errno) {
			g_assert_nonnull(strstr(error->message, g_strerror(cases[i].want_errno)));
			g_assert_nonnull(strstr(error->message, folder));
			g_assert_nonnull(strstr(error->message, "set TMPDIR"));
		}
		if (!cases[i].has_folder)
			g_assert_no_errno(mkdir(folder, 0700));
	}
}

int main(int argc, char **argv)
{
	signal(SIGXFSZ, SIG_IGN);
	g_assert_true(g_mkdtemp(folder) && g_setenv("TMPDIR", folder, true));
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/sorter/order", test_order);
	g_test_add_func("/sorter/shared-store", test_shared_store);
	g_test_add_func("/sorter/failure-to-spill", test_failure_to_spill);
	int status = g_test_run();
	g_assert_no_errno(rmdir(folder)); /* fails if a file was left there */
	return status;
}
