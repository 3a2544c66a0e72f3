#include "analysis/metrics/roster.h"

#include <inttypes.h>

/* A list of ranks stops once it is this long. */
#define LIST_BYTES 24

struct rank_list {
	GString *text;
	int64_t count;
};

int64_t rank_number(const struct process *process)
{
	gint64 number = -1;
	if (process->rank)
		g_ascii_string_to_signed(process->rank, 10, 0, UINT32_MAX, &number, NULL);
	return number;
}

/* Adds the ranks from `first` up to, but without, `end`. */
static void add_run(struct rank_list *list, int64_t first, int64_t end)
{
	if (end <= first)
		return;
	list->count += end - first;
	if (g_str_has_suffix(list->text->str, "more"))
		return;
	if (list->text->len > LIST_BYTES) {
		g_string_append(list->text, " and more");
		return;
	}
	g_string_append_printf(list->text, "%s%" PRId64, list->text->len ? ", " : "", first);
	if (end - first > 1)
		g_string_append_printf(list->text, "%s%" PRId64, end - first > 2 ? "-" : ", ",
				       end - 1);
}

static struct quantity list_text(const struct rank_list *list, const char *suffix)
{
	struct quantity result;
	g_snprintf(result.text, sizeof(result.text), "%s %s%s", list->count == 1 ? "rank" : "ranks",
		   list->text->str, suffix);
	return result;
}

/* Processes that differ in it, or have a rank beyond it, are not of one job. */
static int64_t job_size(const struct catalog *catalog)
{
	int64_t size = 0, highest = -1;
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct process *process = catalog_process(catalog, i);
		int64_t own = (int64_t)process->world_size, rank = rank_number(process);
		highest = MAX(highest, rank);
		if (own <= 0 || rank < 0)
			continue;
		if (size && own != size)
			return 0;
		size = own;
	}
	return highest < size ? size : 0;
}

struct roster roster_of(const struct catalog *catalog)
{
	struct roster roster = { job_size(catalog) };
	if (roster.size == 0)
		return roster;
	g_autoptr(GString) here = g_string_new(NULL);
	g_autoptr(GString) absent = g_string_new(NULL);
	struct rank_list present = { here }, missing = { absent };
	/* Processes are sorted by rank. */
	int64_t first = 0, end = 0;
	for (guint i = 0; i < catalog->processes->len; i++) {
		int64_t rank = rank_number(catalog_process(catalog, i));
		if (rank > end) {
			add_run(&present, first, end);
			add_run(&missing, end, rank);
			first = rank;
		}
		end = MAX(end, rank + 1);
	}
	add_run(&present, first, end);
	add_run(&missing, end, roster.size);
	roster.present = present.count;
	roster.missing = missing.count;
	roster.present_text = list_text(&present, "");
	roster.missing_text = list_text(&missing, "");
	roster.shortfall = list_text(&missing, " missing");
	return roster;
}

const char *roster_note(const struct roster *roster, struct report *report)
{
	return report_text(
		report,
		"The job has %s ranks, and %s %s not in the trace. The figures are of %s "
		"alone.",
		count_text(roster->size).text, roster->missing_text.text,
		roster->missing == 1 ? "is" : "are", roster->present_text.text);
}
