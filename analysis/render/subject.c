#include "analysis/render/subject.h"

#include "analysis/base/units.h"
#include "analysis/metrics/roster.h"

static void describe_devices(const struct catalog *catalog, GString *line)
{
	if (catalog->devices->len == 0)
		return;
	const char *model = catalog_device(catalog, 0)->name;
	for (guint i = 1; i < catalog->devices->len; i++)
		if (g_strcmp0(catalog_device(catalog, i)->name, model) != 0)
			model = NULL;
	if (catalog->devices->len == 1)
		g_string_append_printf(line, ", %s", model ? model : "an unidentified GPU");
	else if (model)
		g_string_append_printf(line, ", %u × %s", catalog->devices->len, model);
	else
		g_string_append_printf(line, ", %u GPUs", catalog->devices->len);
}

char *report_subject(const struct report *report)
{
	const struct catalog *catalog = report->catalog;
	GString *line = g_string_new(
		catalog->processes->len == 1 && catalog_process(catalog, 0)->program
			? catalog_process(catalog, 0)->program
			: counted_text(catalog->processes->len, "process", "processes").text);
	struct roster roster = roster_of(catalog);
	if (roster.missing)
		g_string_append_printf(line, ", %s of %s", roster.present_text.text,
				       count_text(roster.size).text);
	describe_devices(catalog, line);
	struct selection selection = report->options.selection;
	if (selection.range)
		g_string_append_printf(line, ", only range \"%s\"", selection.range);
	if (selection.from_ns != NO_VALUE)
		g_string_append_printf(line, ", from %s", duration_text(selection.from_ns).text);
	if (selection.to_ns != NO_VALUE)
		g_string_append_printf(line, ", until %s", duration_text(selection.to_ns).text);
	return g_string_free(line, false);
}
