#include "analysis/base/short_name.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static const char anonymous[] = "(anonymous namespace)::";

/* Where the parameters start: the bracket that matches a last ")". */
static size_t length_without_parameters(const char *name)
{
	size_t length = strlen(name);
	if (!g_str_has_suffix(name, ")"))
		return length;
	for (size_t at = length, depth = 0; at-- > 1;) {
		depth += name[at] == ')';
		if (name[at] == '(' && --depth == 0)
			return at;
	}
	return length;
}

char *short_name(const char *name)
{
	if (g_str_has_prefix(name, "void "))
		name += strlen("void ");
	GString *result = g_string_new(NULL);
	size_t word = 0; /* where the identifier being copied starts in the result */
	for (const char *end = name + length_without_parameters(name); name < end;) {
		if (g_str_has_prefix(name, anonymous)) {
			name += strlen(anonymous);
		} else if (g_str_has_prefix(name, "::") && word < result->len) {
			g_string_truncate(result, word);
			name += 2;
		} else {
			g_string_append_c(result, *name);
			if (!g_ascii_isalnum(*name) && *name != '_')
				word = result->len;
			name++;
		}
	}
	return g_string_free(result, false);
}
