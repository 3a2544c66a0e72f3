#include "analysis/selector.h"

#include "analysis/capped.h"
#include "analysis/error.h"
#include "analysis/render/printable.h"
#include "analysis/units.h"

#define NAMES_TO_SUGGEST 12

/* Until when a process is inside the selected range, and running kernels launched there. */
struct selected_until {
	int64_t range_ns, kernel_ns;
};

struct selector {
	const struct scopes *scopes;
	uint32_t range; /* its name; 0 for all */
	bool windowed;
	struct span window;
	struct selected_until *processes;
	int64_t foreign_launches;
};

static bool find_range(const struct catalog *catalog, const char *wanted, uint32_t *range,
		       GError **error)
{
	*range = names_find(catalog->names, wanted);
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	for (uint32_t i = 1; i < scopes_count(catalog->scopes); i++) {
		struct scope scope = scopes_get(catalog->scopes, i);
		const char *name = names_text(catalog->names, scope.name);
		if (scope.name == *range)
			return true;
		if (others->len <= NAMES_TO_SUGGEST && scope.kind != RANGE_OPERATOR &&
		    !g_ptr_array_find(others, name, NULL))
			g_ptr_array_add(others, (void *)name);
	}
	g_autoptr(GString) hint = g_string_new(
		others->len ? "it has "
			    : "it has no ranges at all; add them with NVTX or cutide_range_push()");
	for (guint i = 0; i < MIN(others->len, NAMES_TO_SUGGEST); i++) {
		g_autofree char *name = printable(others->pdata[i], 60);
		g_string_append_printf(hint, "%s`%s`", i ? ", " : "", name);
	}
	g_autofree char *name = printable(wanted, 200);
	g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
		    "the trace has no range named `%s`: %s%s", name, hint->str,
		    others->len > NAMES_TO_SUGGEST ? " and more" : "");
	return false;
}

static int64_t bound(const struct catalog *catalog, int64_t after_first_ns, int64_t otherwise_ns)
{
	if (after_first_ns == NO_VALUE)
		return otherwise_ns;
	add_capped(&after_first_ns, catalog->first_activity_ns);
	return after_first_ns;
}

struct selector *selector_new(const struct catalog *catalog, struct selection selection,
			      GError **error)
{
	uint32_t range = 0;
	if (selection.range && !find_range(catalog, selection.range, &range, error))
		return NULL;
	struct selector *selector = g_new(struct selector, 1);
	*selector = (struct selector){
		.scopes = catalog->scopes,
		.range = range,
		.windowed = selection.from_ns != NO_VALUE || selection.to_ns != NO_VALUE,
		.window = { bound(catalog, selection.from_ns, catalog->first_activity_ns),
			    bound(catalog, selection.to_ns, INT64_MAX) },
		.processes = g_new0(struct selected_until, catalog->processes->len),
	};
	return selector;
}

static bool in_range(struct selector *selector, const struct record *record)
{
	struct selected_until *until = &selector->processes[record->process];
	/* Paging has no call, so it goes with what was selected when it began. */
	if (record->type == RECORD_MIGRATION || record->type == RECORD_FAULT)
		return record->time.start_ns < MAX(until->range_ns, until->kernel_ns);
	if (!scopes_contain(selector->scopes, record->scope, selector->range)) {
		selector->foreign_launches += record->type == RECORD_CALL &&
					      record->kind == CALL_LAUNCH && !record->nested &&
					      record->time.start_ns < until->range_ns;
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
	if (selector->range && !in_range(selector, record))
		return false;
	*sample = (struct sample){ record, record->time, true, selector->range != 0 };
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
	if (selector->foreign_launches > 0)
		report_note(report, report_text(report,
						"Other threads made %s while the range was open. A "
						"range owns only its own thread's work, so those "
						"are left out; a time window takes in all threads.",
						counted_text(selector->foreign_launches, "launch",
							     "launches")
							.text));
	g_free(selector->processes);
	g_free(selector);
}
