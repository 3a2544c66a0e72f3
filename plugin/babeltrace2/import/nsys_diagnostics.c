/* Converts the warnings and errors that Nsight Systems wrote into its export, into notices. */
#include "plugin/babeltrace2/import/nsys_tables.h"

#define SEVERITY_WARNING 2
#define SEVERITY_ERROR 3
#define MAX_WARNINGS 8
#define MAX_WARNING_CHARACTERS 300

struct nsys_warning {
	uint64_t process; /* 0 if it is about the whole, or a process without events */
	enum notice_kind kind;
	char *text; /* owned */
};

static bool says(const char *text, const char *pattern)
{
	return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool doubts_gpu_work(const char *text)
{
	return says(text, "CUDA|CUPTI|GPU|kernel") &&
	       says(text, "not all .* collected|dropped|\\blost\\b|overflow|incomplete|"
			  "not been started");
}

/* Folders are left out, since they often hold the user's name. The caller owns the result. */
static char *shorten(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	if (g_utf8_strlen(valid, -1) > MAX_WARNING_CHARACTERS)
		*g_utf8_offset_to_pointer(valid, MAX_WARNING_CHARACTERS) = '\0';
	g_autoptr(GRegex) folders = g_regex_new("(?<![\\w:/])(/[^/\\s]+)+/(?=\\S)", 0, 0, NULL);
	char *brief = g_regex_replace_literal(folders, valid, -1, 0, "", 0, NULL);
	return g_strstrip(g_strdelimit(brief, "\r\n", ' '));
}

static void warning_clear(void *warning)
{
	g_free(((struct nsys_warning *)warning)->text);
}

bool nsys_convert_diagnostic(struct nsys_export *export, struct nsys_row *row)
{
	if ((row->code != SEVERITY_WARNING && row->code != SEVERITY_ERROR) || !row->text)
		return false;
	const struct nsys_process *process = nsys_find_process(export, row->global_id);
	/* Every shell and launcher of the run gets these. */
	bool bystander = !process && row->global_id >> NSYS_ID_BITS & NSYS_ID_MASK &&
			 g_tree_nnodes(export->processes) > 0;
	if (bystander && says(row->text, "events .*collected|not been started"))
		return false;

	g_autofree char *text = shorten(row->text);
	enum notice_kind kind = doubts_gpu_work(text) ? NOTICE_MAYBE_LOST : NOTICE_REMARK;
	if (!export->warnings) {
		export->warnings = g_array_new(false, false, sizeof(struct nsys_warning));
		g_array_set_clear_func(export->warnings, warning_clear);
	}
	guint alike = 0;
	for (guint i = 0; i < export->warnings->len; i++) {
		struct nsys_warning *known =
			&g_array_index(export->warnings, struct nsys_warning, i);
		alike += known->kind == kind;
		if (g_str_equal(known->text, text))
			return false;
	}
	struct nsys_warning warning = { process ? process->id : 0, kind };
	if (alike < MAX_WARNINGS && *text) {
		warning.text = g_steal_pointer(&text);
		g_array_append_val(export->warnings, warning);
	}
	return false;
}

void nsys_add_warnings(const struct nsys_export *export, uint64_t first_process)
{
	for (guint i = 0; export->warnings && i < export->warnings->len; i++) {
		struct nsys_warning warning =
			g_array_index(export->warnings, struct nsys_warning, i);
		batch_notice(export->batch, warning.process ?: first_process, warning.kind,
			     "Nsight Systems warned: %s", warning.text);
	}
}
