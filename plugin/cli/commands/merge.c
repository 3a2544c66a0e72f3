/* `cutide merge`: one report from the summaries of several hosts. */
#include <stdlib.h>

#include "analysis/base/output.h"
#include "analysis/summary/file.h"
#include "plugin/cli/base/folders.h"
#include "plugin/cli/commands/commands.h"
#include "plugin/cli/commands/report_options.h"
#include "plugin/cli/split/split.h"

static bool check_output(const char *output, char **paths, GError **error)
{
	for (; *paths; paths++) {
		if (same_file(output, *paths))
			return FAIL_USAGE(
				error,
				"writing to %s would spoil the summary %s; give -o another path",
				output, *paths);
	}
	return output_check(output, error);
}

static int execute(int argc, char **argv, GError **error)
{
	g_auto(ReportOptions) options = { 0 };
	const GOptionEntry entries[] = { REPORT_OPTION_ENTRIES(options), G_OPTION_ENTRY_NULL };
	g_auto(GStrv) paths =
		options_parse(&command_merge, entries, OPTIONS_ANYWHERE, argc, argv, error);
	g_autoptr(bt_value) params = bt_value_map_create();
	struct report_settings settings;
	if (!paths || !report_options_put(&options, params, error) ||
	    !report_settings_read(&settings, params, error))
		return EXIT_USAGE;
	if (!paths[0])
		return FAIL_USAGE(error, "name the summaries to merge");
	if (settings.output && !check_output(settings.output, paths, error))
		return EXIT_FAILURE;

	g_autoptr(Merger) merger = merger_new();
	for (char **path = paths; *path; path++)
		if (!summary_read(merger, *path, error))
			return EXIT_FAILURE;
	return split_write(merger, &settings, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_merge = {
	.name = "merge",
	.operands = "SUMMARY...",
	.summary = "Report on the summaries of several hosts, as if on all their traces",
	.examples = "  cutide merge node1.summary node2.summary\n"
		    "  cutide merge *.summary --format json -o report.json\n"
		    "  cutide merge rack1/*.summary --format summary -o rack1.summary\n",
	.execute = execute,
};
