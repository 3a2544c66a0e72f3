#include "analysis/advice/large_kernels.h"

#include <string.h>

#include "analysis/base/printable.h"
#include "analysis/metrics/findings.h"
#include "analysis/metrics/kernels.h"

#define FEW_KERNELS 3
#define LARGE_NS 100000
/* Of the critical path in kernels, and of the kernels' time in the few. */
#define MOST_PERCENT 60
#define NAME_WIDTH 60
#define IDENTIFIER G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* The rows of one device, the longest in all first. */
struct kernels {
	const struct kernel_row *rows;
	size_t count;
	int64_t compute_ns;
};

static struct kernels busiest_kernels(const struct report *report)
{
	const struct table *table = report_table(report, kernel_table.key);
	struct kernels busiest = { 0 };
	for (guint device = 0; device < report->catalog->devices->len; device++) {
		size_t first, count = table_rows_of(table, device, &first);
		struct kernels own = { count ? table_row(table, first) : NULL, count };
		for (size_t i = 0; i < count; i++)
			if (!own.rows[i].communication)
				add_capped(&own.compute_ns, MAX(own.rows[i].total_ns, 0));
		busiest = own.compute_ns > busiest.compute_ns ? own : busiest;
	}
	return busiest;
}

static bool is_nvidia(const struct device *device)
{
	static const char *const brands[] = { "NVIDIA", "Tesla", "Quadro", "GeForce", NULL };
	for (const char *const *brand = brands; device->name && *brand; brand++)
		if (strstr(device->name, *brand))
			return true;
	return device->first_process &&
	       g_str_has_prefix(device->first_process->source ?: "", "cupti");
}

static bool another_has(struct kernels kernels, const struct kernel_row *own, const char *word)
{
	for (const struct kernel_row *row = kernels.rows; row < kernels.rows + kernels.count; row++)
		if (row != own && row->name && strstr(row->name, word))
			return true;
	return false;
}

/*
 * ncu knows a kernel by its bare function. Where templates share that, a word that only this one
 * has picks it; and failing that, the command takes several launches. NULL if the name is no
 * identifier.
 */
static const char *ncu_command(struct report *report, struct kernels kernels,
			       const struct kernel_row *row)
{
	const char *name = row->short_name;
	g_autofree char *function = g_strndup(name, strspn(name, IDENTIFIER));
	const char *rest = name + strlen(function);
	if (!*function || (*rest && *rest != '<'))
		return NULL;
	if (!*rest || !another_has(kernels, row, function))
		return report_text(report, "ncu --set full -c 1 -k %s PROGRAM", function);
	while (*(rest += strcspn(rest, IDENTIFIER))) {
		g_autofree char *word = g_strndup(rest, strspn(rest, IDENTIFIER));
		if (g_ascii_isalpha(*word) && !another_has(kernels, row, word))
			return report_text(report,
					   "ncu --set full -c 1 --kernel-name-base demangled -k "
					   "regex:%s PROGRAM",
					   word);
		rest += strlen(word);
	}
	return report_text(report, "ncu --set full -c 20 -k %s PROGRAM", function);
}

void report_large_kernels(struct report *report, const struct prediction *total)
{
	double path_percent = percent(total->parts_ns[PATH_COMPUTE], total->replayed_ns);
	struct kernels kernels = busiest_kernels(report);
	const struct kernel_row *top = NULL;
	int64_t few = 0, few_ns = 0;
	for (size_t i = 0; i < kernels.count && percent(few_ns, kernels.compute_ns) < MOST_PERCENT;
	     i++) {
		const struct kernel_row *row = &kernels.rows[i];
		if (row->communication)
			continue;
		if (++few > FEW_KERNELS || row->mean_ns < LARGE_NS || !row->short_name)
			return;
		add_capped(&few_ns, row->total_ns);
		top = top ?: row;
	}
	if (!top || !(path_percent >= MOST_PERCENT))
		return;

	const struct device *device = catalog_device(report->catalog, top->row.owner);
	g_autoptr(GString) text = g_string_new(NULL);
	g_string_printf(text, "The time is in %s. Kernels are %s of the critical path, and ",
			few > 1 ? "a few large kernels" : "one large kernel",
			percent_text(path_percent).text);
	if (few > 1)
		g_string_append_printf(text, "the top %s have %s of their time. The first, ",
				       count_text(few).text,
				       percent_text(percent(few_ns, kernels.compute_ns)).text);
	g_autofree char *name = printable(top->short_name, NAME_WIDTH);
	g_string_append_printf(
		text, "`%s`%s has %s of their time%s%s, in %s of %s%s.", name, few > 1 ? "," : "",
		percent_text(percent(top->total_ns, kernels.compute_ns)).text,
		report->catalog->devices->len > 1 ? " on " : "",
		report->catalog->devices->len > 1 ? device->label : "",
		counted_text(top->count, "run", "runs").text, duration_text(top->mean_ns).text,
		top->count > 1 ? " on average" : "");
	const char *command = is_nvidia(device) ? ncu_command(report, kernels, top) : NULL;
	g_string_append_printf(text, " A trace does not look inside a kernel; %s does.",
			       command ? "Nsight Compute" : "a kernel profiler");
	report_add_row(
		report, &finding_table,
		&(struct finding_row){
			{ 0 }, "large-kernels", report_text(report, "%s", text->str), command });
}
