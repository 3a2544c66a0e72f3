#include "plugin/cli/base/options.h"

#include <string.h>

#include "analysis/base/units.h"

GStrv options_parse(const struct command *command, const GOptionEntry *entries,
		    enum options_order order, int argc, char **argv, GError **error)
{
	g_autofree char *name = g_strconcat("cutide ", command->name, NULL);
	g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
	g_set_prgname(name);

	g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, examples);
	g_option_context_set_strict_posix(context, order == OPTIONS_FIRST);
	g_option_context_add_main_entries(context, entries, NULL);

	g_autoptr(GError) cause = NULL;
	if (!g_option_context_parse(context, &argc, &argv, &cause)) {
		FAIL_USAGE(error, "%s", cause->message);
		return NULL;
	}

	/* GLib leaves the "--" in place when a word after it starts with a dash. */
	g_autoptr(GStrvBuilder) operands = g_strv_builder_new();
	bool separator_may_follow = true;
	for (int i = 1; i < argc; i++) {
		bool separator = separator_may_follow && g_str_equal(argv[i], "--");
		if (!separator)
			g_strv_builder_add(operands, argv[i]);
		if (separator || order == OPTIONS_FIRST)
			separator_may_follow = false;
	}
	return g_strv_builder_end(operands);
}

bool options_size(const char *option, const char *text, uint64_t *bytes, GError **error)
{
	static const char units[] = "KMG";
	char *rest = NULL;
	uint64_t count = g_ascii_strtoull(text, &rest, 10);
	const char *unit = *rest ? strchr(units, g_ascii_toupper(*rest)) : NULL;
	int shift = unit ? 10 * (int)(unit - units + 1) : 0;
	if (unit)
		rest += rest[1] == 'i' ? 2 : 1;

	if (!g_ascii_isdigit(*text) || (*rest && !g_str_equal(rest, "B")) || count == 0 ||
	    count > (uint64_t)INT64_MAX >> shift)
		return FAIL_USAGE(error, "%s takes a size such as 512K, 64M or 1G, not `%s`",
				  option, text);
	*bytes = count << shift;
	return true;
}

bool options_duration(const char *option, const char *text, int64_t *ns, GError **error)
{
	if (duration_parse(text, ns) && *ns > 0)
		return true;
	return FAIL_USAGE(error, "%s takes a time such as 500ms, 10s or 2min, not `%s`", option,
			  text);
}
