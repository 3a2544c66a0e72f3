#include "analysis/order/patterns.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* So many names of one pattern stay apart, as the layers of a model should. */
#define FEW_NAMES 200
/* A longer name counts as several. */
#define NAME_BYTES 100

struct family {
	size_t names;
	char pattern[];
};

struct patterns {
	GHashTable *families; /* pattern -> struct family *, owned */
	GString *scratch;
	size_t kept;
	bool past_limit, has_others;
};

struct patterns *patterns_new(void)
{
	struct patterns *patterns = g_new(struct patterns, 1);
	*patterns = (struct patterns){ g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
				       g_string_new(NULL) };
	return patterns;
}

void patterns_free(struct patterns *patterns)
{
	g_hash_table_unref(patterns->families);
	g_string_free(patterns->scratch, true);
	g_free(patterns);
}

/* The length of a word without its number, which is all of "3fa8" and the end of "layer12". */
static size_t stem_length(const char *word, size_t length)
{
	size_t start = g_str_has_prefix(word, "0x") ? 2 : 0, end = start;
	bool has_digit = start > 0;
	for (; g_ascii_isxdigit(word[end]); end++)
		has_digit |= g_ascii_isdigit(word[end]);
	if (has_digit && end == length)
		return 0;
	while (g_ascii_isdigit(word[length - 1]))
		length--;
	return length;
}

/* Leaves the pattern in the scratch text. */
static struct family *find_family(struct patterns *patterns, const char *name)
{
	GString *pattern = g_string_truncate(patterns->scratch, 0);
	for (size_t length; *name; name += length) {
		for (length = 0; g_ascii_isalnum(name[length]);)
			length++;
		length = MAX(length, 1);
		size_t stem = stem_length(name, length);
		g_string_append_len(pattern, name, (gssize)stem);
		if (stem < length)
			g_string_append_c(pattern, '*');
	}
	return g_hash_table_lookup(patterns->families, pattern->str);
}

static struct family *add_family(struct patterns *patterns)
{
	struct family *family = g_malloc0(sizeof(*family) + patterns->scratch->len + 1);
	memcpy(family->pattern, patterns->scratch->str, patterns->scratch->len);
	g_hash_table_insert(patterns->families, family->pattern, family);
	return family;
}

static bool is_grouped(const struct patterns *patterns, const struct family *family)
{
	return patterns->past_limit && family && family->names > FEW_NAMES;
}

const char *patterns_admit(struct patterns *patterns, const char *name, size_t limit)
{
	struct family *family = find_family(patterns, name);
	bool full = patterns->kept > limit + limit / 2;
	if (full && !family) {
		patterns->has_others = true;
		return NAME_OTHERS;
	}
	if (full)
		family->names = FEW_NAMES + 1;
	if (is_grouped(patterns, family))
		return family->pattern;
	(family ? family : add_family(patterns))->names++;
	patterns->kept += 1 + strlen(name) / NAME_BYTES;
	patterns->past_limit = patterns->kept > limit;
	return NULL;
}

const char *patterns_review(struct patterns *patterns, const char *name)
{
	const struct family *family = patterns->past_limit ? find_family(patterns, name) : NULL;
	return is_grouped(patterns, family) ? family->pattern : NULL;
}

int64_t patterns_count(const struct patterns *patterns)
{
	int64_t count = patterns->has_others;
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, patterns->families);
	for (void *family; g_hash_table_iter_next(&iterator, NULL, &family);)
		count += is_grouped(patterns, family);
	return count;
}
