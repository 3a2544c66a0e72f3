#include "plugin/cli/record/saved_report.h"

#include <stdio.h>

#include "plugin/cli/read/graph.h"

/* Without a path, prints on standard error. */
static bool save(const char *trace, const char *format, const char *path, GError **error)
{
	g_autoptr(bt_value) params = bt_value_map_create();
	bt_value_map_insert_string_entry(params, "format", format);
	bt_value_map_insert_string_entry(params, path ? "output" : "stream",
					 path ? path : "stderr");
	const struct stage sink = { "cutide", "report", params };
	g_autoptr(Inputs) inputs = inputs_find((const char *[]){ trace, NULL }, error);
	return inputs && graph_run(inputs, &sink, 1, error);
}

struct findings *saved_report_json(const char *trace, const char *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder, REPORT_JSON, NULL);
	g_autoptr(GError) cause = NULL;
	if (save(trace, "json", path, &cause))
		return findings_load(path, error);
	/* A Babeltrace2 error has no code, only its text. */
	if (g_str_has_prefix(cause->message, "nothing was recorded"))
		return findings_of_nothing();
	g_propagate_error(error, g_steal_pointer(&cause));
	return NULL;
}

bool saved_report_text(const char *trace, const char *folder, GError **error)
{
	g_autofree char *path = folder ? g_build_filename(folder, REPORT_TEXT, NULL) : NULL;
	g_autofree char *text = NULL;
	if (!save(trace, "text", path, error) ||
	    (path && !g_file_get_contents(path, &text, NULL, error)))
		return false;
	if (text)
		fputs(text, stderr);
	return true;
}
