#include "plugin/cli/commands/channel_arguments.h"

#include <inttypes.h>

#include "analysis/base/units.h"
#include "plugin/cli/base/options.h"

#define NS_PER_MS 1000000

bool channel_arguments_read(const char *level, const char *buffer_size,
			    struct channel_choice *choice, GError **error)
{
	if (g_strcmp0(level, "gpu") == 0) {
		choice->level = LEVEL_GPU;
	} else if (level && !g_str_equal(level, "full"))
		return FAIL_USAGE(error, "--level takes gpu or full, not `%s`", level);
	return !buffer_size ||
	       options_size("--buffer-size", buffer_size, &choice->buffer_bytes, error);
}

bool channel_arguments_duty_cycle(char **text, GError **error)
{
	if (!*text)
		return true;
	g_auto(GStrv) fields = g_strsplit(*text, "/", 2);
	int64_t on_ns = 0, period_ns = 0;
	if (g_strv_length(fields) != 2 || !duration_parse(fields[0], &on_ns) ||
	    !duration_parse(fields[1], &period_ns) || on_ns < NS_PER_MS ||
	    period_ns / NS_PER_MS <= on_ns / NS_PER_MS)
		return FAIL_USAGE(
			error,
			"--duty-cycle takes ON/PERIOD such as 100ms/10s, where ON is at least 1ms "
			"and less than PERIOD, not `%s`",
			*text);
	g_free(*text);
	*text = g_strdup_printf("%" PRId64 "ms/%" PRId64 "ms", on_ns / NS_PER_MS,
				period_ns / NS_PER_MS);
	return true;
}
