#include "analysis/diff/match.h"

static void lineage_free(void *lineage)
{
	g_ptr_array_unref(((struct lineage *)lineage)->series);
	g_free(lineage);
}

static void queue_free(void *queue)
{
	g_queue_free(queue);
}

/* Returns the subjects that have no counterpart of their own identity. */
static GPtrArray *pair_by_identity(const GPtrArray *lineages, const GArray *subjects, guint run)
{
	g_autoptr(GHashTable) waiting =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, queue_free);
	for (guint i = 0; i < lineages->len; i++) {
		struct lineage *lineage = lineages->pdata[i];
		char *identity = (char *)lineage->first->identity;
		if (!g_hash_table_contains(waiting, identity))
			g_hash_table_insert(waiting, identity, g_queue_new());
		g_queue_push_tail(g_hash_table_lookup(waiting, identity), lineage);
	}
	GPtrArray *left_over = g_ptr_array_new();
	for (guint i = 0; i < subjects->len; i++) {
		struct subject *subject = &g_array_index(subjects, struct subject, i);
		GQueue *queue = g_hash_table_lookup(waiting, subject->identity);
		struct lineage *lineage = queue ? g_queue_pop_head(queue) : NULL;
		if (lineage)
			lineage->in[run] = subject;
		else
			g_ptr_array_add(left_over, subject);
	}
	return left_over;
}

static GPtrArray *match_subjects(const GPtrArray *runs, enum subject_kind kind)
{
	GPtrArray *lineages = g_ptr_array_new_with_free_func(lineage_free);
	for (guint run = 0; run < runs->len; run++) {
		g_autoptr(GPtrArray) left_over = pair_by_identity(
			lineages, ((struct run *)runs->pdata[run])->subjects[kind], run);
		for (guint next = 0, place = 0; next < left_over->len; place++) {
			if (place == lineages->len) {
				struct lineage *added = g_malloc0(sizeof(*added) +
								  runs->len * sizeof(added->in[0]));
				added->kind = kind;
				added->first = left_over->pdata[next];
				added->series = g_ptr_array_new_with_free_func(g_free);
				g_ptr_array_add(lineages, added);
			}
			struct lineage *lineage = lineages->pdata[place];
			if (!lineage->in[run])
				lineage->in[run] = left_over->pdata[next++];
		}
	}
	return lineages;
}

/* Two figures of a run may share a name, as ranges of different kinds do. */
static struct series *series_for(struct lineage *lineage, GHashTable *by_key,
				 const struct figure *figure, guint occurrence, guint run_count)
{
	g_autofree char *key =
		g_strdup_printf("%u %u %s", figure->section, occurrence, figure->name);
	struct series *series = g_hash_table_lookup(by_key, key);
	if (series)
		return series;
	series = g_malloc0(sizeof(*series) + run_count * sizeof(series->in[0]));
	series->any = figure;
	g_ptr_array_add(lineage->series, series);
	g_hash_table_insert(by_key, g_steal_pointer(&key), series);
	return series;
}

static void match_figures(struct lineage *lineage, guint run_count)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (guint run = 0; run < run_count; run++) {
		g_autoptr(GHashTable) seen =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		for (guint i = 0; lineage->in[run] && i < lineage->in[run]->figures->len; i++) {
			const struct figure *figure =
				&g_array_index(lineage->in[run]->figures, struct figure, i);
			char *name = g_strdup_printf("%u %s", figure->section, figure->name);
			guint occurrence = GPOINTER_TO_UINT(g_hash_table_lookup(seen, name));
			g_hash_table_insert(seen, name, GUINT_TO_POINTER(occurrence + 1));
			series_for(lineage, by_key, figure, occurrence, run_count)->in[run] =
				figure;
		}
	}
}

GPtrArray *match_runs(const GPtrArray *runs)
{
	GPtrArray *lineages = match_subjects(runs, SUBJECT_DEVICE);
	g_ptr_array_extend_and_steal(lineages, match_subjects(runs, SUBJECT_PROCESS));
	for (guint i = 0; i < lineages->len; i++)
		match_figures(lineages->pdata[i], runs->len);
	return lineages;
}
