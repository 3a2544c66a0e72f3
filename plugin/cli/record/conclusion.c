#include "plugin/cli/record/conclusion.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/units.h"
#include "analysis/metrics/endings.h"
#include "analysis/metrics/overlap.h"
#include "analysis/metrics/quality.h"
#include "plugin/babeltrace2/report_settings.h"
#include "plugin/cli/base/child.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/base/trace_folder.h"
#include "plugin/cli/read/analysis.h"
#include "plugin/cli/read/symbols.h"
#include "plugin/cli/record/gpu_setup.h"

#define SEE_NOTES "the trace is incomplete, and the report says why"

static void add_note(const struct recording_options *options, const struct run_end *end,
		     GArray *notes)
{
	g_autofree char *name = g_path_get_basename(end->program);
	g_autofree char *how = child_describe_end(end->wait_status);
	g_autofree char *rank =
		options->rank ? g_strdup_printf(" of rank %u", options->rank->number) : NULL;
	/* No report is made for a rank, so note_unrecorded_ends() never gets to see its death. */
	bool cut_off = rank && recording_is_excerpt(options) && child_signal(end->wait_status);
	notes_add(notes, cut_off ? NOTICE_INCOMPLETE : NOTICE_REMARK, end->pid,
		  "The recorded program%s, %s, %s.", rank ? rank : "", name, how);
}

/* The bridge writes how a process exits or crashes, and the report will show whether it did. */
static bool note_can_wait(const struct recording_options *options, const struct run_end *end)
{
	int number = child_signal(end->wait_status);
	return end->wait_status == 0 ||
	       (!options->rank && (!number || number == SIGSEGV || number == SIGABRT));
}

void conclusion_add_note(const struct recording_options *options, const struct run_end *end,
			 GArray *notes)
{
	if (!end->ended)
		notes_add(notes, NOTICE_REMARK, end->pid,
			  "The recording ended after %s, as asked, and the program ran on.",
			  duration_text(options->duration_ns).text);
	else if (!note_can_wait(options, end))
		add_note(options, end, notes);
}

/* A status of 0 is worth a note only if a process left without writing its end, as by _exit(). */
static bool trace_lacks_ending(const struct catalog *catalog, const struct run_end *end)
{
	bool recorded = false, lacks_end = false;
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct process *process = catalog_process(catalog, i);
		int status = process->ending == ENDING_SIGNAL ? W_EXITCODE(0, process->code)
							      : W_EXITCODE(process->code, 0);
		recorded |= (pid_t)process->pid == end->pid &&
			    status == (end->wait_status & ~WCOREFLAG);
		lacks_end |= process->source && g_strcmp0(how_it_ended(process), HOW_CUT_OFF) == 0;
	}
	return end->wait_status ? !recorded : lacks_end;
}

/*
 * Notes the processes that died during the recording. If the trace lacks a process's start, it
 * cannot tell such a death from the end of the recording.
 */
static void note_unrecorded_ends(const struct catalog *catalog, const struct run_end *end,
				 GArray *notes)
{
	for (guint i = 0; end->survivors && i < catalog->processes->len; i++) {
		const struct process *process = catalog_process(catalog, i);
		pid_t pid = (pid_t)process->pid;
		if (process->source && g_strcmp0(how_it_ended(process), HOW_EXCERPT) == 0 &&
		    !g_hash_table_contains(end->survivors, GINT_TO_POINTER(pid)))
			notes_add(notes, NOTICE_INCOMPLETE, pid,
				  "It ended during the recording without a last flush: it was "
				  "killed, or called _exit() or exec(). Its last GPU work may be "
				  "missing.");
	}
}

/* Notes the processes that announced themselves, and whose start is not in the trace. */
static void note_absent_processes(const struct recording_options *options,
				  const struct catalog *catalog, const struct run_end *end,
				  GArray *notes)
{
	/* A ring is meant to lose its oldest events. */
	if (!end->census || options->kind == SESSION_SNAPSHOT)
		return;
	g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct process *process = catalog_process(catalog, i);
		if (recording_is_excerpt(options) ? process->source != NULL : process->started) {
			g_hash_table_add(present, (void *)process->id);
			g_hash_table_add(pids, GUINT_TO_POINTER(process->pid));
		}
	}
	const GArray *announced = census_recorded(end->census);
	const struct announcement *first = NULL;
	unsigned absent = 0;
	for (guint i = 0; i < announced->len; i++) {
		const struct announcement *one = &g_array_index(announced, struct announcement, i);
		bool lacks = one->process
				     ? g_hash_table_add(present, (void *)one->process)
				     : !g_hash_table_contains(pids, GUINT_TO_POINTER(one->pid));
		if (lacks && absent++ == 0)
			first = one;
	}
	if (absent == 1)
		notes_add(notes, NOTICE_INCOMPLETE, 0,
			  "The process %s (pid %u) used CUDA, and the trace lacks its start or all "
			  "of it.",
			  first->program, first->pid);
	else if (absent > 1)
		notes_add(
			notes, NOTICE_INCOMPLETE, 0,
			"%u processes used CUDA, and the trace lacks their starts or all of them. "
			"The first is %s (pid %u).",
			absent, first->program, first->pid);
}

static bool changes_identity(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);
	struct stat status;
	return path && stat(path, &status) == 0 &&
	       (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
		((status.st_mode & S_ISGID) && status.st_gid != getgid()));
}

/* `quality` is NULL if the trace is empty. */
static char *why_no_gpu_work(const struct recording_options *options, const struct run_end *end,
			     const struct quality_row *quality)
{
	g_autoptr(GError) cause = NULL;
	int version = 0;
	bool incomplete = quality && !quality->complete && !child_signal(end->wait_status);
	if (options->pid && incomplete)
		return g_strdup(SEE_NOTES);
	if (options->pid)
		return g_strdup("unless a warning above says otherwise, the process gave the GPU "
				"nothing to do meanwhile, or was between two windows of its duty "
				"cycle");
	if (end->unwritten || census_has_untraced(end->census))
		return g_strdup("see the warning above");
	if (!quality && census_recorded(end->census)->len > 0)
		return g_strdup("the program used CUDA, but its events are not in the trace, as "
				"after `lttng clear` or if it cannot reach LTTng's daemon");
	if (changes_identity(end->program))
		return g_strdup_printf(
			"%s is set-user-ID or set-group-ID, so it ignores the "
			"variables that load the tracer; run cutide inside it, as in "
			"`sudo cutide record`",
			end->program);
	if (!gpu_check_driver(&version, &cause) || !gpu_check_permissions(&cause) ||
	    !gpu_check_bridge(&cause))
		return g_strdup(cause->message);
	if (incomplete)
		return g_strdup(SEE_NOTES);
	if (options->duty_cycle)
		return g_strdup(
			"no window of the duty cycle saw any. Windows keep to the clock, so "
			"the first may open a whole period after the launch");
	if (!end->ended)
		return g_strdup("the program gave the GPU nothing to do in that time; --duration "
				"counts from its launch");
	if (child_signal(end->wait_status))
		return g_strdup_printf(
			"the program died of a signal (%s) before CUPTI delivered any record",
			child_signal_text(end->wait_status));
	return g_strdup(
		"unless a warning above says otherwise, the program never initialised CUDA, gave "
		"the GPU nothing to do, or did so in a process without its environment (under "
		"`env -i`, sudo, ssh or `docker run`). `cutide doctor` checks this host");
}

/* Reads the trace, adds the notes that only it shows to be needed, and makes the report. */
static struct analysis *analyse(const struct recording_options *options, const struct run_end *end,
				const char *trace, GError **error)
{
	g_autoptr(Inputs) inputs = inputs_find((const char *[]){ trace, NULL }, error);
	g_autoptr(Analysis) analysis = inputs ? analysis_read(inputs, NULL, error) : NULL;
	if (!analysis)
		return NULL;
	struct ordering *ordering = analysis->feed.ordering;
	g_autoptr(GArray) notes = notes_new();
	if (end->ended && note_can_wait(options, end) &&
	    trace_lacks_ending(ordering_catalog(ordering), end))
		add_note(options, end, notes);
	note_unrecorded_ends(ordering_catalog(ordering), end, notes);
	note_absent_processes(options, ordering_catalog(ordering), end, notes);

	notes_store(notes, trace, NULL);
	symbols_store(ordering_catalog(ordering)->addresses, trace);
	g_array_append_vals(notes, end->unsaved->data, end->unsaved->len);
	for (guint i = 0; i < notes->len; i++) {
		const struct note *note = &g_array_index(notes, struct note, i);
		uint64_t process =
			note->process ?: catalog_process(ordering_catalog(ordering), 0)->id;
		struct event notice = { EVENT_NOTICE, .process = process, .name = note->text,
					.kind = note->kind };
		ordering_add(ordering, &notice, NULL);
	}
	return analysis_finish(analysis, DRAW_SKETCH, error) ? g_steal_pointer(&analysis) : NULL;
}

/* Saves the whole report; or, with no folder, prints its first screen on standard error. */
static bool save(const struct report *report, const char *format, const char *folder,
		 const char *name, GError **error)
{
	g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;
	g_autoptr(bt_value) params = bt_value_map_create();
	bt_value_map_insert_string_entry(params, "format", format);
	bt_value_map_insert_string_entry(params, path ? "output" : "stream", path ?: "stderr");
	bt_value_map_insert_bool_entry(params, "all", BT_TRUE);
	struct report_settings settings;
	if (!report_settings_read(&settings, params, error))
		return false;
	settings.render.first_screen_only = !folder;
	return report_settings_write(&settings, report, error);
}

static void report(const struct recording_options *options, const struct run_end *end)
{
	g_autofree char *trace = trace_folder_newest(options->folder);
	g_autoptr(GError) error = NULL;
	g_autoptr(Analysis) analysis = analyse(options, end, trace, &error);
	if (!analysis) {
		bool empty = error->code == CUTIDE_ERROR_EMPTY;
		g_autofree char *why = empty ? why_no_gpu_work(options, end, NULL) : NULL;
		say("%s: %s", empty ? "nothing was traced" : "no report", why ?: error->message);
		return;
	}
	const struct report *made = analysis->report;
	bool saved = save(made, "json", options->folder, REPORT_JSON, &error) &&
		     save(made, "text", options->folder, REPORT_TEXT, &error);
	save(made, "text", NULL, NULL, NULL);
	if (!saved) {
		say("no report was saved: %s", error->message);
		return;
	}
	const struct quality_row *quality = report_row(made, &quality_table, 0);
	if (!overlap_has_work(made)) {
		g_autofree char *why = why_no_gpu_work(options, end, quality);
		say("no GPU work was traced: %s", why);
	}
	if (quality->lost_events > 0)
		say("events were lost; record again with %sa larger --buffer-size",
		    options->pid || options->kind == SESSION_SNAPSHOT ? "" : "--blocking or ");
	if (options->kind == SESSION_SNAPSHOT)
		say("this is the report on the last snapshot, %s", trace);
	g_autofree char *word =
		shell_word(options->kind == SESSION_SNAPSHOT ? trace : options->folder);
	say("for the whole report, run: cutide report %s", word);
}

void conclusion_print(const struct recording_options *options, const struct run_end *end)
{
	/* The exit status is the program's even if nobody reads our messages any more. */
	signals_ignore(SIGPIPE);
	signals_ignore(SIGXFSZ);
	if (options->folder && !options->rank) {
		report(options, end);
		/* Snapshot and live sessions leave the claimed subfolder empty. */
		if (options->kind != SESSION_PLAIN)
			trace_folder_drop_if_empty(options->folder);
		return;
	}
	if (end->ended && child_signal(end->wait_status) && options->url) {
		g_autofree char *how = child_describe_end(end->wait_status);
		say("%s %s", end->program, how);
	}
	if (options->folder && options->rank->number == 0) {
		g_autofree char *word = shell_word(options->folder);
		say("when all ranks have ended, run:\n  cutide report %s", word);
	}
}
