#include "plugin/cli/read/job_notes.h"

#include "plugin/cli/base/job_registry.h"
#include "plugin/cli/read/notes.h"
#include "plugin/cli/read/scan.h"

#define MAX_NAMED 8

static const struct {
	enum notice_kind kind;
	const char *text;
} wording[RANK_OUTCOME_COUNT] = {
	[RANK_UNTRACED] = { NOTICE_UNREAD, "failed before using CUDA, or used it untraced." },
	[RANK_WITHOUT_GPU] = { NOTICE_RANKS_WITHOUT_GPU, "ended without having used CUDA." },
	[RANK_ABSENT] = { NOTICE_UNREAD, "recorded on a host whose trace is not in the job's "
					 "folder. Copy the whole folder again." },
};

static void add_note(GArray *notes, enum rank_outcome outcome, const GArray *ranks)
{
	g_autoptr(GString) list = g_string_new(ranks->len > 1 ? "Ranks" : "Rank");
	for (guint i = 0; i < MIN(ranks->len, MAX_NAMED); i++)
		g_string_append_printf(list, "%s %u", i ? "," : "", g_array_index(ranks, guint, i));
	if (ranks->len > MAX_NAMED)
		g_string_append_printf(list, " and %u more", ranks->len - MAX_NAMED);
	if (ranks->len > 0)
		notes_add(notes, wording[outcome].kind, 0, "%s %s", list->str,
			  wording[outcome].text);
}

void job_notes_add(struct inputs *inputs, const GPtrArray *registries)
{
	g_autoptr(GPtrArray) traces = g_ptr_array_new();
	for (guint i = 0; i < inputs->sources->len; i++)
		g_ptr_array_extend(traces, ((struct source *)inputs->sources->pdata[i])->paths,
				   NULL, NULL);
	g_autoptr(GArray) notes = notes_new();
	for (guint i = 0; i < registries->len; i++) {
		for (enum rank_outcome outcome = RANK_UNTRACED; outcome < RANK_OUTCOME_COUNT;
		     outcome++) {
			g_autoptr(GArray) ranks =
				job_registry_ranks(registries->pdata[i], outcome, traces);
			add_note(notes, outcome, ranks);
		}
		if (job_registry_lacks_ranks(registries->pdata[i]))
			notes_add(notes, NOTICE_RANKS_ELSEWHERE, 0,
				  "Some ranks did not record in this job's folder.");
	}
	/* A note needs a process, and the host of such a rank may have none. */
	for (guint i = 0; notes && notes->len > 0 && i < inputs->sources->len; i++) {
		struct source *source = inputs->sources->pdata[i];
		if (scan_first_of_ours(source).process)
			source->notes = g_steal_pointer(&notes);
	}
}
