#include "analysis/diff/match.h"

static void matched_subject_free(void *subject_match)
{
	g_ptr_array_unref(((struct matched_subject *)subject_match)->figures);
	g_free(subject_match);
}

static void queue_free(void *queue)
{
	g_queue_free(queue);
}

/* Returns the subjects that have no counterpart of their own identity. */
static GPtrArray *pair_by_identity(const GPtrArray *subject_matches, const GArray *subjects,
				   guint run)
{
	g_autoptr(GHashTable) waiting =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, queue_free);
	for (guint i = 0; i < subject_matches->len; i++) {
		struct matched_subject *subject_match = subject_matches->pdata[i];
		char *identity = (char *)subject_match->first->identity;
		if (!g_hash_table_contains(waiting, identity))
			g_hash_table_insert(waiting, identity, g_queue_new());
		g_queue_push_tail(g_hash_table_lookup(waiting, identity), subject_match);
	}
	GPtrArray *left_over = g_ptr_array_new();
	for (guint i = 0; i < subjects->len; i++) {
		struct subject *subject = &g_array_index(subjects, struct subject, i);
		GQueue *queue = g_hash_table_lookup(waiting, subject->identity);
		struct matched_subject *subject_match = queue ? g_queue_pop_head(queue) : NULL;
		if (subject_match)
			subject_match->in[run] = subject;
		else
			g_ptr_array_add(left_over, subject);
	}
	return left_over;
}

static GPtrArray *match_subjects(const GPtrArray *runs, enum subject_kind kind)
{
	GPtrArray *subject_matches = g_ptr_array_new_with_free_func(matched_subject_free);
	for (guint run = 0; run < runs->len; run++) {
		g_autoptr(GPtrArray) left_over = pair_by_identity(
			subject_matches, ((struct run *)runs->pdata[run])->subjects[kind], run);
		for (guint next = 0, place = 0; next < left_over->len; place++) {
			if (place == subject_matches->len) {
				struct matched_subject *added = g_malloc0(
					sizeof(*added) + runs->len * sizeof(added->in[0]));
				added->kind = kind;
				added->first = left_over->pdata[next];
				added->figures = g_ptr_array_new_with_free_func(g_free);
				g_ptr_array_add(subject_matches, added);
			}
			struct matched_subject *subject_match = subject_matches->pdata[place];
			if (!subject_match->in[run])
				subject_match->in[run] = left_over->pdata[next++];
		}
	}
	return subject_matches;
}

/* Two figures of a run may share a name, as ranges of different kinds do. */
static struct matched_figure *match_for(struct matched_subject *subject_match, GHashTable *by_key,
					const struct figure *figure, guint occurrence,
					guint run_count)
{
	g_autofree char *key =
		g_strdup_printf("%u %u %s", figure->section, occurrence, figure->name);
	struct matched_figure *matched = g_hash_table_lookup(by_key, key);
	if (matched)
		return matched;
	matched = g_malloc0(sizeof(*matched) + run_count * sizeof(matched->in[0]));
	matched->any = figure;
	g_ptr_array_add(subject_match->figures, matched);
	g_hash_table_insert(by_key, g_steal_pointer(&key), matched);
	return matched;
}

static void match_figures(struct matched_subject *subject_match, guint run_count)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (guint run = 0; run < run_count; run++) {
		g_autoptr(GHashTable) seen =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		for (guint i = 0;
		     subject_match->in[run] && i < subject_match->in[run]->figures->len; i++) {
			const struct figure *figure =
				&g_array_index(subject_match->in[run]->figures, struct figure, i);
			char *name = g_strdup_printf("%u %s", figure->section, figure->name);
			guint occurrence = GPOINTER_TO_UINT(g_hash_table_lookup(seen, name));
			g_hash_table_insert(seen, name, GUINT_TO_POINTER(occurrence + 1));
			match_for(subject_match, by_key, figure, occurrence, run_count)->in[run] =
				figure;
		}
	}
}

GPtrArray *match_runs(const GPtrArray *runs)
{
	GPtrArray *subject_matches = match_subjects(runs, SUBJECT_DEVICE);
	g_ptr_array_extend_and_steal(subject_matches, match_subjects(runs, SUBJECT_PROCESS));
	for (guint i = 0; i < subject_matches->len; i++)
		match_figures(subject_matches->pdata[i], runs->len);
	return subject_matches;
}
