#include "plugin/cli/record/findings.h"

#include <sys/wait.h>
#include <yajl/yajl_tree.h>

#include "analysis/base/error.h"

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(yajl_val, yajl_tree_free, NULL)

static yajl_val member(yajl_val object, const char *name, yajl_type type)
{
	return yajl_tree_get(object, (const char *[]){ name, NULL }, type);
}

static int64_t count(yajl_val object, const char *name)
{
	yajl_val value = member(object, name, yajl_t_number);
	return YAJL_IS_INTEGER(value) ? YAJL_GET_INTEGER(value) : 0;
}

static char *join_notes(yajl_val notes)
{
	GString *text = g_string_new(NULL);
	for (size_t i = 0; notes && i < notes->u.array.len; i++) {
		const char *note = YAJL_GET_STRING(notes->u.array.values[i]);
		if (note)
			g_string_append_printf(text, "%s%s", text->len ? "\n" : "", note);
	}
	return g_string_free(text, FALSE);
}

static void read_endings(struct findings *findings, yajl_val processes)
{
	for (size_t i = 0; processes && i < processes->u.array.len; i++) {
		yajl_val process = processes->u.array.values[i];
		yajl_val ending = member(process, "ending", yajl_t_object);
		yajl_val how = member(ending, "how", yajl_t_string);
		findings->lacks_end |= how && g_str_equal(how->u.string, "cut-off");
		pid_t pid = (pid_t)count(process, "pid");
		if (how && g_str_equal(how->u.string, "excerpt"))
			g_array_append_val(findings->excerpts, pid);
		int64_t status = W_EXITCODE(count(ending, "exit_status"), count(ending, "signal"));
		if (status)
			g_hash_table_insert(findings->endings, GINT_TO_POINTER(pid),
					    GINT_TO_POINTER(status));
	}
}

struct findings *findings_load(const char *path, GError **error)
{
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, error))
		return NULL;
	g_auto(yajl_val) report = yajl_tree_parse(text, NULL, 0);
	yajl_val quality = member(report, "quality", yajl_t_object);
	yajl_val devices = member(report, "devices", yajl_t_array);
	if (!quality || !devices) {
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED, "%s is not a cutide report",
			    path);
		return NULL;
	}

	struct findings *findings = g_new(struct findings, 1);
	*findings = (struct findings){
		.endings = g_hash_table_new(NULL, NULL),
		.excerpts = g_array_new(false, false, sizeof(pid_t)),
		.complete = member(quality, "complete", yajl_t_true) != NULL,
		.lost_events = count(quality, "lost_events"),
		.untimed = count(quality, "untimed"),
		.without_call = count(quality, "without_call"),
		.before_call = count(quality, "before_call"),
		.notes = join_notes(member(quality, "notes", yajl_t_array)),
	};
	for (size_t i = 0; i < devices->u.array.len; i++) {
		yajl_val device = devices->u.array.values[i];
		yajl_val name = member(device, "name", yajl_t_string);
		findings->kernels += count(device, "kernels");
		findings->copies += count(device, "copies");
		findings->memsets += count(device, "memsets");
		if (name && !findings->device)
			findings->device = g_strdup(name->u.string);
	}
	read_endings(findings, member(report, "processes", yajl_t_array));
	return findings;
}

struct findings *findings_of_nothing(void)
{
	struct findings *findings = g_new(struct findings, 1);
	*findings = (struct findings){ .nothing_recorded = true, .notes = g_strdup("") };
	return findings;
}

void findings_free(struct findings *findings)
{
	g_clear_pointer(&findings->endings, g_hash_table_unref);
	g_clear_pointer(&findings->excerpts, g_array_unref);
	g_free(findings->device);
	g_free(findings->notes);
	g_free(findings);
}
