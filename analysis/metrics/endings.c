/* How each process's trace ended, and which parts of its run the trace covers. */
#include "analysis/metrics/endings.h"

#include <signal.h>
#include <string.h>

#include "analysis/base/short_name.h"
#include "analysis/base/units.h"
#include "analysis/metrics/metric.h"

/* The most notes of each sort. The tables have the rest. */
#define MAX_NOTES 8

/* clang-format off */
#define ENDING(...) COLUMN(ending_row, __VA_ARGS__)
const struct table_def ending_table = {
	.key = "ending",
	.meaning = "How the trace of a process ends, and how much of its run it covers.",
	.owner = OWNER_PROCESS,
	.shape = SHAPE_SINGLE,
	.row_bytes = sizeof(struct ending_row),
	.columns = COLUMNS(
		ENDING(how, UNIT_TEXT, NULL,
		       "`exit`; `signal`; `exec` (into another CUDA program); `cut-off` (the trace has "
		       "its start and no end); or `excerpt` (the trace has neither)"),
		ENDING(exit_status, UNIT_ID, NULL, "What it exited with"),
		ENDING(signal, UNIT_ID, NULL, "The number of the signal that ended it"),
		ENDING(device_resets, UNIT_COUNT, NULL, "Its calls that reset a device"),
		ENDING(gpu_error, UNIT_ID, NULL,
		       "The first error with which CUDA told it that a kernel had failed"),
		ENDING(failed_call, UNIT_TEXT, NULL, "The call that returned that error"),
		ENDING(suspect, UNIT_TEXT, NULL,
		       "The kernel that most likely failed, if the trace points to just one"),
		ENDING(windows, UNIT_COUNT, NULL, "Unbroken stretches in which it was traced"),
		ENDING(untraced_ns, UNIT_NS, NULL,
		       "The time from its first event to its last that is in no such stretch"),
		ENDING(lost_work, UNIT_COUNT, NULL,
		       "Kernels, copies and memsets that it wrote by its own count, and that the "
		       "trace lacks. Known only if `cutide record` traced it from its start to its "
		       "exit")),
};

struct unfinished_row {
	struct row row;
	const char *name;
	int64_t device, stream, time_ns;
};

#define UNFINISHED(...) COLUMN(unfinished_row, __VA_ARGS__)
static const struct table_def unfinished_table = {
	.key = "unfinished",
	.meaning = "For each device that was stuck when the trace ended, the earliest kernel that "
		   "had not finished. CUPTI does not tell whether later ones had.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct unfinished_row),
	.columns = COLUMNS(
		UNFINISHED(name, UNIT_TEXT, NULL, "The kernel"),
		UNFINISHED(device, UNIT_ID, NULL, "The process's number for the device"),
		UNFINISHED(stream, UNIT_ID, NULL, "The stream"),
		UNFINISHED(time_ns, UNIT_NS, NULL, "For how long it was seen to be unfinished")),
};
/* clang-format on */

/* The errors that leave a context unusable. The runtime and the driver number them alike. */
static const char *describe_gpu_error(int64_t code)
{
	static const struct {
		int64_t code;
		const char *text;
	} errors[] = {
		{ 214, "uncorrectable ECC error" }, { 700, "illegal address" },
		{ 702, "launch timed out" },	    { 710, "device-side assert" },
		{ 714, "hardware stack error" },    { 715, "illegal instruction" },
		{ 716, "misaligned address" },	    { 717, "invalid address space" },
		{ 718, "invalid program counter" }, { 719, "launch failure" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
		if (errors[i].code == code)
			return errors[i].text;
	return NULL;
}

/*
 * The kernels that may have caused a failure. CUPTI loses the times of all kernels since its last
 * flush when one fails, so these are the untimed ones that no successful wait has cleared.
 */
struct suspects {
	struct record last; /* its name is 0 if there are none */
	bool several_names, several_streams, several_devices;
	bool several_in_last_call; /* names, as a graph has */
};

struct watch {
	struct record failure; /* its name is 0 until there is one */
	struct suspects suspects;
	uint32_t good_wait; /* the correlation id of the last wait that returned no error */
	uint64_t untimed_unfinished; /* a bit for each of the process's unfinished kernels */
	int64_t resets;
};

struct endings {
	const struct catalog *catalog;
	uint32_t reset_calls[2];
	struct watch processes[];
};

static void *create(const struct report *report)
{
	const struct catalog *catalog = report->catalog;
	struct endings *endings =
		g_malloc0(sizeof(*endings) + catalog->processes->len * sizeof(struct watch));
	endings->catalog = catalog;
	endings->reset_calls[0] = names_find(catalog->names, "cudaDeviceReset");
	endings->reset_calls[1] = names_find(catalog->names, "cuDevicePrimaryCtxReset");
	return endings;
}

static void add_suspect(struct suspects *suspects, const struct record *kernel)
{
	const struct record *last = &suspects->last;
	if (last->name) {
		suspects->several_names |= kernel->name != last->name;
		suspects->several_streams |= kernel->stream != last->stream;
		suspects->several_devices |= kernel->device != last->device;
		suspects->several_in_last_call =
			kernel->correlation == last->correlation &&
			(suspects->several_in_last_call || kernel->name != last->name);
	}
	suspects->last = *kernel;
}

static bool clears(const struct record *sync, const struct suspects *suspects)
{
	return !suspects->several_devices && sync->ordinal == suspects->last.ordinal &&
	       (sync->kind == SYNC_DEVICE ||
		(sync->kind == SYNC_STREAM && !suspects->several_streams &&
		 sync->stream == suspects->last.stream));
}

/* If a launch itself returned the error, as under CUDA_LAUNCH_BLOCKING, its kernel failed. */
static uint32_t sole_suspect(const struct watch *watch)
{
	const struct suspects *suspects = &watch->suspects;
	bool ambiguous = suspects->last.correlation == watch->failure.correlation
				 ? suspects->several_in_last_call
				 : suspects->several_names;
	return watch->failure.name && !ambiguous ? suspects->last.name : 0;
}

static void add(void *state, const struct sample *sample)
{
	struct endings *endings = state;
	const struct record *record = sample->record;
	struct watch *watch = &endings->processes[record->process];
	if (record->type == RECORD_CALL) {
		watch->resets += record->name && !record->nested &&
				 (record->name == endings->reset_calls[0] ||
				  record->name == endings->reset_calls[1]);
		if (record->api.result && !watch->failure.name &&
		    describe_gpu_error(record->api.result))
			watch->failure = *record;
		if (record->kind == CALL_WAIT && !record->api.result && !watch->failure.name)
			watch->good_wait = record->correlation;
	} else if (record->type == RECORD_SYNC) {
		if (record->correlation == watch->good_wait && clears(record, &watch->suspects))
			watch->suspects = (struct suspects){ 0 };
	} else if (record->untimed) {
		const GArray *seen = catalog_process(endings->catalog, record->process)->unfinished;
		for (guint i = 0; seen && i < seen->len; i++)
			if (g_array_index(seen, struct unfinished, i).correlation ==
			    record->correlation)
				watch->untimed_unfinished |= UINT64_C(1) << i;
		if (!watch->failure.name || record->correlation <= watch->failure.correlation)
			add_suspect(&watch->suspects, record);
	}
}

const char *how_it_ended(const struct process *process)
{
	if (process->ending == ENDING_SIGNAL)
		return HOW_SIGNAL;
	if (process->starts > 1)
		return HOW_EXEC;
	if (process->ended)
		return HOW_EXIT;
	/* Its notice says why the trace has no more of it. */
	if (process_noticed(process, NOTICE_NO_GPU) ||
	    (!process->watched && process_noticed(process, NOTICE_INCOMPLETE)))
		return NULL;
	return process->started || !process->watched ? HOW_CUT_OFF : HOW_EXCERPT;
}

static void add_unfinished(struct report *report, const struct process *process, uint64_t untimed)
{
	for (guint i = 0; process->unfinished && i < process->unfinished->len; i++) {
		struct unfinished kernel = g_array_index(process->unfinished, struct unfinished, i);
		/* A later watermark means that it finished, unless an exit wrote it untimed. */
		if (process->coverage.watermark_ns > kernel.seen.start_ns && !(untimed >> i & 1))
			continue;
		const struct names *names = report->catalog->names;
		report_add_row(report, &unfinished_table,
			       &(struct unfinished_row){
				       { process->index },
				       names_text(names, names_resolve(names, kernel.name)),
				       kernel.ordinal,
				       kernel.stream,
				       span_ns(kernel.seen) });
	}
}

static int64_t count_lost_work(const struct process *process)
{
	if (process->starts != 1 || process->work_written == 0)
		return NO_VALUE;
	return (int64_t)(process->work_written - MIN(process->work_read, process->work_written));
}

static void finish(void *state, struct report *report)
{
	const struct catalog *catalog = report->catalog;
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct process *process = catalog_process(catalog, i);
		const struct watch *watch = &((struct endings *)state)->processes[i];
		const GArray *windows = process->coverage.windows;
		struct ending_row row = {
			.row = { i },
			.how = how_it_ended(process),
			.exit_status = process->ending == ENDING_EXIT ? process->code : NO_VALUE,
			.signal = process->ending == ENDING_SIGNAL ? process->code : NO_VALUE,
			.device_resets = process->has_calls ? watch->resets : NOT_TRACED,
			.gpu_error =
				watch->failure.name ? (int64_t)watch->failure.api.result : NO_VALUE,
			.failed_call = names_text(catalog->names, watch->failure.name),
			.suspect = names_text(catalog->names, sole_suspect(watch)),
			.windows = windows	      ? (int64_t)windows->len
				   : process->watched ? 0
						      : NO_VALUE,
			.untraced_ns = spans_within_ns(process->pauses, process->life),
			.lost_work = count_lost_work(process),
		};
		if (process->source)
			report_add_row(report, &ending_table, &row);
		add_unfinished(report, process, watch->untimed_unfinished);
	}
}

static bool ended_by(const struct ending_row *ending, const char *how)
{
	return g_strcmp0(ending->how, how) == 0;
}

const char *ending_shortfall(const struct ending_row *ending)
{
	if (ended_by(ending, HOW_SIGNAL))
		return "ended by a signal";
	if (ended_by(ending, HOW_EXEC))
		return "part of the run is missing";
	return ended_by(ending, HOW_CUT_OFF) ? "the end of the run is missing" : NULL;
}

bool ending_is_excerpt(const struct ending_row *ending)
{
	return ended_by(ending, HOW_EXCERPT) || ending->windows == 0 || ending->windows > 1 ||
	       ending->untraced_ns > 0;
}

static char *describe_ending(const void *row)
{
	const struct ending_row *ending = row;
	if (ended_by(ending, HOW_SIGNAL))
		return g_strdup_printf("was ended by signal %d (%s). Its last GPU work may be "
				       "missing.",
				       (int)ending->signal,
				       ending->signal <= SIGSYS ? strsignal((int)ending->signal)
								: "?");
	if (ended_by(ending, HOW_EXEC))
		return g_strdup(
			"replaced its program with exec(). The last GPU work before that may "
			"be missing.");
	if (ended_by(ending, HOW_CUT_OFF))
		return g_strdup(
			"has no end in the trace: it was killed, called _exit() or exec(), "
			"or still ran when tracing stopped. Its last GPU work may be missing.");
	if (ended_by(ending, HOW_EXCERPT))
		return g_strdup("has neither its start nor its end in the trace.");
	return ending->exit_status > 0
		       ? g_strdup_printf("exited with status %d.", (int)ending->exit_status)
		       : NULL;
}

static char *describe_failure(const void *row)
{
	const struct ending_row *ending = row;
	if (!ending->failed_call)
		return NULL;
	g_autofree char *suspect = ending->suspect ? short_name(ending->suspect) : NULL;
	return g_strdup_printf(
		"had a kernel fail%s%s: %s returned error %d (%s). Later GPU work did "
		"not run.%s",
		suspect ? ", most likely " : "", suspect ?: "", ending->failed_call,
		(int)ending->gpu_error, describe_gpu_error(ending->gpu_error) ?: "?",
		suspect ? "" : " To learn which, record it with CUDA_LAUNCH_BLOCKING=1.");
}

static char *describe_resets(const void *row)
{
	int64_t resets = ((const struct ending_row *)row)->device_resets;
	return resets > 0 ? g_strdup_printf("reset a device %s. Tracing goes on across a reset.",
					    counted_text(resets, "time", "times").text)
			  : NULL;
}

static char *describe_windows(const void *row)
{
	const struct ending_row *ending = row;
	if (ending->windows == 0)
		return g_strdup("has no stretch in which it was fully traced. Record for longer.");
	if (ending->windows < 0 || (ending->windows == 1 && ending->untraced_ns == 0))
		return NULL;
	return g_strdup_printf("was traced in %s. The %s outside %s count neither as idle nor as "
			       "wall time.",
			       counted_text(ending->windows, "window", "windows").text,
			       duration_text(ending->untraced_ns).text,
			       ending->windows == 1 ? "it" : "them");
}

static char *describe_unfinished(const void *row)
{
	const struct unfinished_row *kernel = row;
	g_autofree char *name = short_name(kernel->name ?: "?");
	return g_strdup_printf(
		"was waiting for kernel %s (GPU %d, stream %u), which had not finished "
		"after at least %s. CUPTI holds back the records behind such a kernel.",
		name, (int)kernel->device, (unsigned)kernel->stream,
		duration_text(kernel->time_ns).text);
}

static void add_notes(struct report *report, const struct table_def *def,
		      char *(*words)(const void *))
{
	const struct table *table = report_table(report, def->key);
	int64_t told = 0;
	for (guint i = 0; i < table->rows->len; i++) {
		g_autofree char *text = words(table_row(table, i));
		if (text && told++ < MAX_NOTES)
			report_note(report, report_text(report, "%s %s",
							report_owner_label(report, def,
									   table_row(table, i)),
							text));
	}
	if (told > MAX_NOTES)
		report_note(report, report_text(report, "The table `%s` has %s like these.",
						def->key, count_text(told - MAX_NOTES).text));
}

static void conclude(struct report *report)
{
	add_notes(report, &unfinished_table, describe_unfinished);
	add_notes(report, &ending_table, describe_failure);
	add_notes(report, &ending_table, describe_ending);
	add_notes(report, &ending_table, describe_resets);
	add_notes(report, &ending_table, describe_windows);
}

const struct metric endings_metric = {
	.tables = TABLES(&ending_table, &unfinished_table),
	.types = RECORD_BIT(RECORD_KERNEL) | RECORD_BIT(RECORD_CALL) | RECORD_BIT(RECORD_SYNC),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = g_free,
	.conclude = conclude,
};
