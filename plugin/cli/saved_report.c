#include "plugin/cli/saved_report.h"

#include <stdio.h>

#include "plugin/cli/graph.h"

static bool save(const struct inputs *inputs, const char *format, const char *path, GError **error)
{
	g_autoptr(bt_value) params = bt_value_map_create();
	bt_value_map_insert_string_entry(params, "format", format);
	bt_value_map_insert_string_entry(params, "output", path);
	const struct stage sink = { "cutide", "report", params };
	return graph_run(inputs, &sink, 1, error);
}

struct findings *saved_report_make(const char *folder, bool show, GError **error)
{
	g_autofree char *trace = g_build_filename(folder, "ust", NULL);
	g_autofree char *text_path = g_build_filename(folder, REPORT_TEXT, NULL);
	g_autofree char *json_path = g_build_filename(folder, REPORT_JSON, NULL);
	g_autoptr(GError) cause = NULL;
	g_autoptr(Inputs) inputs = inputs_find((const char *[]){ trace, NULL }, &cause);
	if (!inputs || !save(inputs, "text", text_path, &cause)) {
		/* A Babeltrace2 error has no code, only its text. */
		if (g_str_has_prefix(cause->message, "nothing was recorded"))
			return findings_of_nothing();
		g_propagate_error(error, g_steal_pointer(&cause));
		return NULL;
	}
	g_autofree char *text = NULL;
	if (!g_file_get_contents(text_path, &text, NULL, error))
		return NULL;
	if (show)
		fputs(text, stderr);
	return save(inputs, "json", json_path, error) ? findings_load(json_path, error) : NULL;
}
