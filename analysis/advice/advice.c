/* The advice metric: it models each process, predicts what each fix would save, and reports it. */
#include "analysis/advice/wording.h"
#include "analysis/model/collector.h"

struct advisor {
	const struct report *report;
	struct collector **collectors; /* by process, like the next; NULL until needed */
	struct prediction **predictions;
	struct rates *rates;
	struct what_if *what_ifs[MAX_QUESTIONS + 1];
	struct model model; /* this and the next are kept only to reuse their memory */
	struct scenario scenario;
};

static void *create(const struct report *report)
{
	struct advisor *advisor = g_new0(struct advisor, 1);
	advisor->report = report;
	advisor->collectors = g_new0(struct collector *, report->catalog->processes->len);
	advisor->predictions = g_new0(struct prediction *, report->catalog->processes->len);
	advisor->rates = rates_new(report->catalog);
	for (int i = 0; report->options.questions.all[i]; i++)
		advisor->what_ifs[i] =
			what_if_new(report->catalog, report->options.questions.all[i]);
	return advisor;
}

static void take_segment(void *state, const struct segment *segment)
{
	struct advisor *advisor = state;
	rates_learn(advisor->rates, segment);
	model_build(&advisor->model, segment);
	struct rule_context context = { &advisor->report->options, advisor->rates, segment,
					&advisor->model, &advisor->scenario };
	prediction_add_segment(advisor->predictions[segment->process->index], &context,
			       advisor->what_ifs);
}

static void add(void *state, const struct sample *sample)
{
	struct advisor *advisor = state;
	uint32_t index = sample->record->process;
	if (!advisor->collectors[index]) {
		const struct catalog *catalog = advisor->report->catalog;
		const struct process *process = catalog_process(catalog, index);
		if (!process->has_work || !process->has_calls)
			return;
		advisor->collectors[index] =
			collector_new(catalog, index, sample->in_range, take_segment, advisor);
		advisor->predictions[index] = g_new0(struct prediction, 1);
	}
	collector_add(advisor->collectors[index], sample);
}

static void finish(void *state, struct report *report)
{
	struct advisor *advisor = state;
	for (guint i = 0; i < report->catalog->processes->len; i++) {
		if (advisor->collectors[i]) {
			collector_finish(advisor->collectors[i]);
			prediction_store(report, i, advisor->predictions[i]);
		}
	}
}

static void conclude(struct report *report)
{
	g_autofree struct prediction *total = job_prediction(report);
	report_verdict(report, total);
	report_answers(report, total);
}

static void destroy(void *state)
{
	struct advisor *advisor = state;
	for (guint i = 0; i < advisor->report->catalog->processes->len; i++) {
		g_clear_pointer(&advisor->collectors[i], collector_free);
		g_free(advisor->predictions[i]);
	}
	for (struct what_if **what_if = advisor->what_ifs; *what_if; what_if++)
		what_if_free(*what_if);
	g_free(advisor->collectors);
	g_free(advisor->predictions);
	g_free(advisor->rates);
	model_clear(&advisor->model);
	scenario_clear(&advisor->scenario);
	g_free(advisor);
}

const struct metric advice_metric = {
	.tables = TABLES(&advice_table, &replay_table, &what_if_table),
	.types = COLLECTED_TYPES,
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
	.conclude = conclude,
	.private_tables =
		TABLES(&prediction_table, &rule_saving_table, &top_name_table, &answer_table),
};
