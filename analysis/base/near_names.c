#include "analysis/base/near_names.h"

#include <stdbool.h>

#include "analysis/base/compare.h"
#include "analysis/base/printable.h"

#define SUGGESTIONS 5
#define SHOWN_WIDTH 70
#define COMPARED_BYTES 100

struct candidate {
	const char *name;
	size_t edits;
};

/* The fewest edits that turn `wanted` into any part of `name`, whatever the case (Sellers). */
static size_t edits_to_part(const GString *wanted, const char *name)
{
	size_t edits[COMPARED_BYTES + 1], length = MIN(wanted->len, COMPARED_BYTES), least = length;
	for (size_t i = 0; i <= length; i++)
		edits[i] = i;
	for (; *name; name++) {
		for (size_t i = 1, diagonal = 0; i <= length; i++) {
			size_t replaced = diagonal + (g_ascii_tolower(wanted->str[i - 1]) !=
						      g_ascii_tolower(*name));
			diagonal = edits[i];
			edits[i] = MIN(replaced, MIN(edits[i], edits[i - 1]) + 1);
		}
		least = MIN(least, edits[length]);
	}
	return least;
}

static int compare_edits(const void *a, const void *b)
{
	return ORDER(((const struct candidate *)a)->edits, ((const struct candidate *)b)->edits);
}

char *near_names(const char *wanted, const GPtrArray *names)
{
	g_autoptr(GString) letters = g_string_new(wanted);
	g_string_replace(letters, "*", "", 0);
	g_string_replace(letters, "?", "", 0);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
	for (guint i = 0; i < names->len; i++) {
		if (g_str_equal(names->pdata[i], wanted) ||
		    !g_hash_table_add(seen, names->pdata[i]))
			continue;
		struct candidate candidate = { names->pdata[i],
					       edits_to_part(letters, names->pdata[i]) };
		g_array_append_val(candidates, candidate);
	}
	g_array_sort(candidates, compare_edits);
	GString *text = g_string_new(NULL);
	for (guint i = 0; i < MIN(candidates->len, SUGGESTIONS); i++) {
		g_autofree char *shown =
			printable(g_array_index(candidates, struct candidate, i).name, SHOWN_WIDTH);
		g_string_append_printf(text, "%s`%s`", i ? ", " : "", shown);
	}
	return g_string_free(text, text->len == 0);
}
