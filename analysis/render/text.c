/* The report as text: a first screen that answers the question, and then the tables. */
#include "analysis/metrics/findings.h"
#include "analysis/metrics/host.h"
#include "analysis/metrics/overlap.h"
#include "analysis/metrics/quality.h"
#include "analysis/metrics/wall.h"
#include "analysis/render/paragraph.h"
#include "analysis/render/printable.h"
#include "analysis/render/text_table.h"
#include "analysis/units.h"

#define INDENT 8
#define BAR_WIDTH 60

struct part {
	const char *symbol, *name;
	int64_t time_ns;
};

static void append_unbroken(GString *line, const char *separator, const char *text)
{
	g_autoptr(GString) piece = g_string_new(text);
	g_string_replace(piece, " ", NO_BREAK, 0);
	g_string_append_printf(line, "%s%s", line->len ? separator : "", piece->str);
}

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

/* The verdict comes first, so that it is on the first line at any width. */
static void write_headline(const struct report *report, size_t width, FILE *file)
{
	const struct catalog *catalog = report->catalog;
	const struct quality_row *quality = report_row(report, &quality_table, 0);
	g_autoptr(GString) line = g_string_new(quality->verdict);
	line->str[0] = g_ascii_toupper(line->str[0]);
	if (report->notes->len)
		g_string_append_printf(line, " (%s below)",
				       counted_text(report->notes->len, "note", "notes").text);
	g_string_append_printf(
		line, ". %s",
		catalog->processes->len == 1 && catalog_process(catalog, 0)->program
			? catalog_process(catalog, 0)->program
			: counted_text(catalog->processes->len, "process", "processes").text);
	describe_devices(catalog, line);
	struct selection selection = report->selection;
	if (selection.range)
		g_string_append_printf(line, ", only range \"%s\"", selection.range);
	if (selection.from_ns != NO_VALUE)
		g_string_append_printf(line, ", from %s", duration_text(selection.from_ns).text);
	if (selection.to_ns != NO_VALUE)
		g_string_append_printf(line, ", until %s", duration_text(selection.to_ns).text);
	write_paragraph(file, width, "", 0, line->str);
	for (guint i = 0; i < report->notes->len; i++)
		write_paragraph(file, width, "Note", INDENT, report->notes->pdata[i]);
}

/* A bar of the parts, which sum to the whole, and their legend. */
static void write_breakdown(const struct part *parts, size_t count, int64_t whole_ns, size_t width,
			    FILE *file)
{
	size_t cells = MIN(BAR_WIDTH, width - INDENT), drawn = 0;
	int64_t sum_ns = 0;
	g_autoptr(GString) legend = g_string_new(NULL);
	fprintf(file, "%*s", INDENT, "");
	for (const struct part *part = parts; part < parts + count; part++) {
		g_autofree char *entry = NULL;
		if (part->time_ns == NOT_TRACED) {
			entry = g_strdup_printf("%s not traced", part->name);
		} else {
			sum_ns += part->time_ns;
			for (; (double)drawn + 0.5 <
			       (double)cells * (double)sum_ns / (double)whole_ns;
			     drawn++)
				fputs(part->symbol, file);
			entry = g_strdup_printf(
				part->time_ns ? "%s %s %s (%s)" : "%s %s %s", part->symbol,
				part->name, duration_text(part->time_ns).text,
				percent_text(percent(part->time_ns, whole_ns)).text);
		}
		append_unbroken(legend, "  ", entry);
	}
	fputc('\n', file);
	write_paragraph(file, width, "", INDENT, legend->str);
}

static void write_wall(const struct report *report, uint32_t process, size_t width, FILE *file)
{
	const struct wall_row *wall = report_row(report, &wall_table, process);
	const struct host_row *host = report_row(report, &host_table, process);
	if (wall->wall_ns == 0)
		return;
	g_autoptr(GString) line = g_string_new(duration_text(wall->wall_ns).text);
	if (report->catalog->processes->len > 1)
		g_string_append_printf(line, " in %s",
				       catalog_process(report->catalog, process)->label);
	if (host && host->gpu_busy_ns > 0 && host->waiting_ns != NOT_TRACED)
		g_string_append_printf(
			line, "; the host waited for %s of the time that the GPU worked",
			percent_text(percent(host->waiting_ns, host->gpu_busy_ns)).text);
	fputc('\n', file);
	write_paragraph(file, width, "Wall", INDENT, line->str);
	const struct part parts[] = {
		{ "░", "CUDA start-up", wall->startup_ns },
		{ "+", "allocation", wall->allocation_ns },
		{ "▒", "copies", wall->copy_ns },
		{ "█", "kernels", wall->kernel_ns },
		{ "·", "other host time", wall->other_ns },
	};
	if (wall->copy_ns != NOT_TRACED)
		write_breakdown(parts, G_N_ELEMENTS(parts), wall->wall_ns, width, file);
}

static void write_device(const struct report *report, uint32_t index, size_t width, FILE *file)
{
	const struct overlap_row *row = report_row(report, &overlap_table, index);
	const struct device *device = catalog_device(report->catalog, index);
	if (row->span_ns == 0)
		return;
	g_autofree char *lead = g_strdup_printf("GPU %u", device->ordinal);
	g_autoptr(GString) line = g_string_new(NULL);
	if (!g_str_equal(lead, device->label))
		g_string_append_printf(line, "%s ", device->label + strlen(lead) + 1);
	g_string_append_printf(line, "%s from first to last of %s, %s and %s",
			       duration_text(row->span_ns).text,
			       counted_text(row->kernels, "kernel", "kernels").text,
			       counted_text(row->copies, "copy", "copies").text,
			       counted_text(row->memsets, "memset", "memsets").text);
	fputc('\n', file);
	write_paragraph(file, width, lead, INDENT, line->str);
	const struct part parts[] = {
		{ "█", "compute only", row->compute_only_ns },
		{ "▓", "both", row->copy_hidden_ns },
		{ "▒", "copy only", row->copy_only_ns },
		{ "░", "other", row->other_ns },
		{ "·", "idle", row->idle_ns },
	};
	write_breakdown(parts, G_N_ELEMENTS(parts), row->span_ns, width, file);
}

void write_text(const struct report *report, const struct render_options *options, FILE *file)
{
	write_headline(report, options->width, file);
	for (guint i = 0; i < report->catalog->processes->len; i++)
		write_wall(report, i, options->width, file);
	for (guint i = 0; i < report->catalog->devices->len; i++)
		write_device(report, i, options->width, file);
	const struct table *findings = report_table(report, finding_table.key);
	for (guint i = 0; i < findings->rows->len; i++) {
		fputc('\n', file);
		write_paragraph(file, options->width, "", 0,
				((const struct finding_row *)table_row(findings, i))->text);
	}
	for (guint i = 0; i < report->tables->len; i++) {
		const struct table *table = report->tables->pdata[i];
		if (table->def->title && !table->quiet)
			write_text_table(report, table, options, file);
	}
}
