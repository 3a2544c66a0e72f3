#include "analysis/metrics/selector.h"

#include "analysis/base/capped.h"
#include "analysis/base/error.h"
#include "analysis/base/printable.h"
#include "analysis/base/units.h"
#include "analysis/metrics/step_finder.h"

#define NAMES_TO_SUGGEST 12
#define NO_RANGES "it has no ranges at all; add them with NVTX or cutide_range_push()"

/* Until when a process is inside the selected range, and running kernels launched there. */
struct selected_until {
	int64_t range_ns, kernel_ns;
};

struct selector {
	bool *selected; /* by scope: it is, or lies in, a selected range. NULL if none was asked for
			 */
	bool windowed;
	struct span window;
	struct selected_until *processes;
	int64_t foreign_launches, foreign_copies;
	char *missing; /* owned: says that the trace has no such range; else NULL */
};

/* What the selection left out. There is one row for each sweep. */
struct left_out_row {
	struct row row;
	int64_t foreign_launches, foreign_copies; /* memsets too */
	const char *missing;
};

static const struct table_def left_out_table = {
	.key = "left_out",
	.row_bytes = sizeof(struct left_out_row),
	.columns = COLUMNS(PRIVATE_COLUMN(left_out_row, foreign_launches, UNIT_COUNT),
			   PRIVATE_COLUMN(left_out_row, foreign_copies, UNIT_COUNT),
			   PRIVATE_COLUMN(left_out_row, missing, UNIT_TEXT)),
};

/* The ways to name ranges. The first that matches any range in the trace is the one that counts. */
enum match {
	MATCH_NAME,
	MATCH_LOOP, /* without a final number, as the table of steps names them */
	MATCH_GLOB,
	MATCH_PRINTED, /* with escapes for control characters, and perhaps cut short by "…" */
	MATCH_COUNT
};

static bool matches(enum match how, const char *wanted, const char *name)
{
	if (how == MATCH_GLOB)
		return g_pattern_match_simple(wanted, name);
	g_autofree char *shown = how == MATCH_LOOP	? step_loop_name(name)
				 : how == MATCH_PRINTED ? printable(name, SIZE_MAX)
							: g_strdup(name);
	if (how == MATCH_PRINTED && g_str_has_suffix(wanted, "…"))
		return strncmp(shown, wanted, strlen(wanted) - strlen("…")) == 0;
	return g_str_equal(shown, wanted);
}

bool select_scopes(const struct catalog *catalog, const char *wanted, bool *selected)
{
	/* As the trace's own names are, it is cut and has escapes for bytes that are not UTF-8. */
	wanted = names_text(catalog->names, names_find(catalog->names, wanted)) ?: wanted;
	bool any = false;
	for (enum match how = 0; how < MATCH_COUNT && !any; how++) {
		/* A scope's parent has a lower index. */
		for (uint32_t i = 1; i < scopes_count(catalog->scopes); i++) {
			struct scope scope = scopes_get(catalog->scopes, i);
			selected[i] = selected[scope.parent] ||
				      matches(how, wanted, names_text(catalog->names, scope.name));
			any |= selected[i];
		}
	}
	return any;
}

/* The caller owns the result. */
static char *describe_missing(const struct catalog *catalog, const char *wanted)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	for (uint32_t i = 1; i < scopes_count(catalog->scopes); i++) {
		struct scope scope = scopes_get(catalog->scopes, i);
		const char *name = names_text(catalog->names, scope.name);

		if (others->len <= NAMES_TO_SUGGEST && scope.kind != RANGE_OPERATOR &&
		    !g_ptr_array_find(others, name, NULL))
			g_ptr_array_add(others, (void *)name);
	}
	g_autoptr(GString) hint = g_string_new(others->len ? "it has " : NO_RANGES);
	for (guint i = 0; i < MIN(others->len, NAMES_TO_SUGGEST); i++) {
		g_autofree char *name = printable(others->pdata[i], 60);
		g_string_append_printf(hint, "%s`%s`", i ? ", " : "", name);
	}
	g_autofree char *name = printable(wanted, 200);
	return g_strdup_printf("the trace has no range named `%s`: %s%s", name, hint->str,
			       others->len > NAMES_TO_SUGGEST ? " and more" : "");
}

static int64_t bound(const struct catalog *catalog, int64_t after_first_ns, int64_t otherwise_ns)
{
	if (after_first_ns == NO_VALUE)
		return otherwise_ns;
	add_capped(&after_first_ns, catalog->first_activity_ns);
	return after_first_ns;
}

struct selector *selector_new(const struct catalog *catalog, struct selection selection)
{

	struct selector *selector = g_new(struct selector, 1);
	*selector = (struct selector){

		.windowed = selection_has_window(selection),
		.window = { bound(catalog, selection.from_ns, catalog->first_activity_ns),
			    bound(catalog, selection.to_ns, INT64_MAX) },
		.processes = g_new0(struct selected_until, catalog->processes->len),
	};
	if (selection.range) {
		selector->selected = g_new0(bool, scopes_count(catalog->scopes));
		if (!select_scopes(catalog, selection.range, selector->selected))
			selector->missing = describe_missing(catalog, selection.range);
	}
	return selector;
}

static bool in_range(struct selector *selector, const struct record *record)
{
	struct selected_until *until = &selector->processes[record->process];
	/* Paging has no call, so it goes with what was selected when it began. */
	if (record->type == RECORD_MIGRATION || record->type == RECORD_FAULT)
		return record->time.start_ns < MAX(until->range_ns, until->kernel_ns);
	if (!selector->selected[record->scope]) {
		if (record_issues_work(record) && !record->nested &&
		    record->time.start_ns < until->range_ns)
			++*(record->kind == CALL_LAUNCH ? &selector->foreign_launches
							: &selector->foreign_copies);
		return false;
	}
	if (record->type == RECORD_RANGE)
		until->range_ns = MAX(until->range_ns, record->time.end_ns);
	if (record->type == RECORD_KERNEL)
		until->kernel_ns = MAX(until->kernel_ns, record->time.end_ns);
	return true;
}

bool selector_take(struct selector *selector, const struct record *record, struct sample *sample)
{
	if (selector->missing || (selector->selected && !in_range(selector, record)))
		return false;
	*sample = (struct sample){ record, record->time, true, selector->selected != NULL };
	if (!selector->windowed)
		return true;
	struct span window = selector->window;
	if (record->untimed && !record->has_call)
		return false;
	sample->counted =
		record->time.start_ns >= window.start_ns && record->time.start_ns < window.end_ns;
	sample->time = (struct span){ MAX(record->time.start_ns, window.start_ns),
				      MIN(record->time.end_ns, window.end_ns) };
	return sample->counted || sample->time.start_ns < sample->time.end_ns;
}

void selector_finish(struct selector *selector, struct report *report)
{
	const char *missing =
		selector->missing ? report_text(report, "%s", selector->missing) : NULL;
	report_add_row(
		report, &left_out_table,
		&(struct left_out_row){
			{ 0 }, selector->foreign_launches, selector->foreign_copies, missing });
	selector_free(selector);
}

const char *selector_missing(const struct selector *selector)
{
	return selector->missing;
}

void selector_free(struct selector *selector)
{
	g_free(selector->missing);
	g_free(selector->selected);
	g_free(selector->processes);
	g_free(selector);
}

bool selector_check(const struct report *report, GError **error)
{
	const struct table *table = report_table(report, left_out_table.key);
	const char *missing = NULL;
	for (guint i = 0; i < table->rows->len; i++) {
		const struct left_out_row *row = table_row(table, i);
		if (!row->missing)
			return true;
		if (!missing || g_str_has_suffix(missing, NO_RANGES))
			missing = row->missing;
	}
	if (missing)
		FAIL(error, "%s", missing);
	return !missing;
}

static void conclude(struct report *report)
{
	const struct table *table = report_table(report, left_out_table.key);
	int64_t launches = table_sum(table, "foreign_launches");
	int64_t copies = table_sum(table, "foreign_copies");
	if (launches == 0 && copies == 0)
		return;
	struct quantity launched = counted_text(launches, "launch", "launches"),
			copied = counted_text(copies, "copy or memset", "copies or memsets");
	report_note(report,
		    report_text(report,
				"Other threads made %s%s%s while the range was open. They are not "
				"known to work for "
				"it, so those are left out; a time window takes in all threads.",
				launches ? launched.text : "", launches && copies ? " and " : "",
				copies ? copied.text : ""));
}

const struct metric selector_metric = {
	.tables = TABLES(NULL),
	.conclude = conclude,
	.private_tables = TABLES(&left_out_table),
};
