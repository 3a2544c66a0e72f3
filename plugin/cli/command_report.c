/* `cutide report`: the short form of sink.cutide.report. */
#include <stdlib.h>

#include "analysis/render/render.h"
#include "plugin/cli/commands.h"
#include "plugin/cli/graph.h"
#include "plugin/cli/options.h"

static void set_text(bt_value *params, const char *name, const char *text)
{
	if (text)
		bt_value_map_insert_string_entry(params, name, text);
}

/* The sink takes a time with a unit as text, and one without as a number of nanoseconds. */
static void set_time(bt_value *params, const char *name, const char *text)
{
	gint64 ns = 0;
	if (text && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &ns, NULL))
		bt_value_map_insert_signed_integer_entry(params, name, ns);
	else
		set_text(params, name, text);
}

static bool set_top(bt_value *params, const char *text, GError **error)
{
	guint64 rows = 0;
	if (!g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, &rows, NULL)) {
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_USAGE,
			    "--top takes a number of rows, or 0 for all, not `%s`", text);
		return false;
	}
	bt_value_map_insert_unsigned_integer_entry(params, "top", rows);
	return true;
}

static bool set_memory(bt_value *params, const char *text, GError **error)
{
	uint64_t bytes = 0;
	if (!options_size("--memory", text, &bytes, error))
		return false;
	bt_value_map_insert_unsigned_integer_entry(params, "memory", bytes);
	return true;
}

static int run(int argc, char **argv, GError **error)
{
	g_autofree char *format = NULL, *output = NULL, *range = NULL, *from = NULL, *to = NULL,
			*table = NULL, *top = NULL, *memory = NULL;
	const GOptionEntry entries[] = {
		{ "format", 'f', 0, G_OPTION_ARG_FILENAME, &format,
		  "text (the default), json, csv or html", "FORMAT" },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
		  "Write to FILE instead of standard output", "FILE" },
		{ "range", 0, 0, G_OPTION_ARG_FILENAME, &range,
		  "Only the work launched inside ranges of this name", "NAME" },
		{ "from", 0, 0, G_OPTION_ARG_FILENAME, &from,
		  "Start this long after the first activity, such as 1.5ms", "TIME" },
		{ "to", 0, 0, G_OPTION_ARG_FILENAME, &to, "End this long after the first activity",
		  "TIME" },
		{ "table", 0, 0, G_OPTION_ARG_FILENAME, &table, "With csv: only this table",
		  "NAME" },
		{ "top", 0, 0, G_OPTION_ARG_FILENAME, &top,
		  "With text: rows of each ranked table; 0 shows all", "N" },
		{ "memory", 0, 0, G_OPTION_ARG_FILENAME, &memory,
		  "Memory for sorting, such as 256M; the rest goes to disk", "SIZE" },
		G_OPTION_ENTRY_NULL,
	};
	g_auto(GStrv) paths =
		options_parse(&command_report, entries, OPTIONS_ANYWHERE, argc, argv, error);
	if (!paths)
		return EXIT_USAGE;
	if (table && !table_named(table, error))
		return EXIT_USAGE;
	if (g_strcmp0(output, "-") == 0)
		g_clear_pointer(&output, g_free);

	g_autoptr(bt_value) params = bt_value_map_create();
	set_text(params, "format", format);
	set_text(params, "output", output);
	set_text(params, "range", range);
	set_text(params, "table", table);
	set_time(params, "from", from);
	set_time(params, "to", to);
	if ((top && !set_top(params, top, error)) || (memory && !set_memory(params, memory, error)))
		return EXIT_USAGE;

	g_autoptr(Inputs) inputs = inputs_find((const char *const *)paths, error);
	if (!inputs || (output && !inputs_check_output(inputs, output, error)))
		return EXIT_FAILURE;

	/* The sink takes events in any order, so no muxer has to compare the traces' clocks. */
	const struct stage sink = { "cutide", "report", params };
	return graph_run(inputs, &sink, 1, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_report = {
	.name = "report",
	.operands = "TRACE...",
	.summary = "Report on recorded traces: overlap, bandwidth, kernels and ranges",
	.examples = "  cutide report my-trace\n"
		    "  cutide report my-trace --format html -o report.html\n"
		    "  cutide report my-trace --format json -o report.json\n"
		    "  cutide report my-trace --range step --top 5\n"
		    "  cutide report my-trace --from 2s --to 2.5s\n"
		    "  cutide report my-trace --format csv --table kernel_names\n",
	.run = run,
};
