/* Replays each piece of each process: unchanged, with each fix, and with all worthwhile fixes. */
#include "analysis/advice/collector.h"
#include "analysis/advice/outcome.h"
#include "analysis/advice/outcome_tables.h"
#include "analysis/advice/tables.h"
#include "analysis/base/capped.h"

#define RULE_ADDRESS(name) &name##_rule,
const struct rule *const all_rules[RULE_COUNT] = { RULES(RULE_ADDRESS) };

struct advisor {
	const struct catalog *catalog;
	struct collector **collectors; /* by process, like the next; NULL until needed */
	struct outcome **outcomes;
	struct rates *rates;
	struct model model;
	struct plan plan;
};

static void *create(const struct report *report)
{
	const struct catalog *catalog = report->catalog;
	struct advisor *advisor = g_new(struct advisor, 1);
	*advisor = (struct advisor){
		.catalog = catalog,
		.collectors = g_new0(struct collector *, catalog->processes->len),
		.outcomes = g_new0(struct outcome *, catalog->processes->len),
		.rates = rates_new(catalog),
	};
	return advisor;
}

static bool worthwhile(int64_t saving_ns, int64_t whole_ns)
{
	return saving_ns > 0 && percent(saving_ns, whole_ns) >= WORTHWHILE_PERCENT;
}

/* Rules to apply together, and the most that one of them saves alone. */
struct choice {
	const struct rule *rules[RULE_COUNT];
	int count;
	int64_t best_ns;
};

static void choose(struct choice *choice, const struct rule *rule, int64_t saving_ns)
{
	choice->rules[choice->count++] = rule;
	choice->best_ns = MAX(choice->best_ns, saving_ns);
}

static int64_t save_together_ns(struct advisor *advisor, const struct choice *choice,
				int64_t unchanged_ns)
{
	if (choice->count < 2)
		return choice->best_ns;
	for (int i = 0; i < choice->count; i++)
		choice->rules[i]->apply(&advisor->plan, advisor->rates, &(struct evidence){ 0 });
	int64_t saving_ns = unchanged_ns - replay_changed(&advisor->plan);
	plan_reset(&advisor->plan, &advisor->model);
	return MAX(choice->best_ns, saving_ns);
}

static void try_rules(struct advisor *advisor, struct outcome *outcome, int64_t unchanged_ns)
{
	struct plan *plan = &advisor->plan;
	struct choice all = { 0 }, gapless = { 0 };
	for (int i = 0; i < RULE_COUNT; i++) {
		struct evidence evidence = { 0 };
		all_rules[i]->apply(plan, advisor->rates, &evidence);
		if (evidence.count == 0)
			continue;
		int64_t saving_ns = unchanged_ns - replay_changed(plan);
		plan_reset(plan, &advisor->model);
		if (saving_ns <= 0)
			continue;
		evidence_merge(&outcome->evidence[i], &evidence);
		add_capped(&outcome->saving_ns[i], saving_ns);
		if (worthwhile(outcome->saving_ns[i], outcome->measured_ns)) {
			choose(&all, all_rules[i], saving_ns);
			if (!all_rules[i]->reads_gaps)
				choose(&gapless, all_rules[i], saving_ns);
		}
	}
	int64_t together_ns = save_together_ns(advisor, &all, unchanged_ns);
	add_capped(&outcome->combined_saving_ns, together_ns);
	if (gapless.count < all.count)
		together_ns = save_together_ns(advisor, &gapless, unchanged_ns);
	add_capped(&outcome->gapless_saving_ns, together_ns);
}

static void add_warm_up(struct outcome *outcome, const struct model *model)
{
	int64_t sum_ns = 0;
	for (uint32_t i = 0; i < model->piece->step_count; i++) {
		const struct step *step = &model->piece->steps[i];
		outcome->steady_works += step->work_count;
		int64_t time_ns = model->steps[i].idle_ns;
		if (step->kind == CALL_LAUNCH || step->kind == CALL_STARTUP)
			time_ns += model->cost_ns.at[model->steps[i].call];
		if (time_ns < HOST_WORK_NS || !is_warm_up(model, i))
			continue;
		sum_ns += time_ns;
		outcome->steady_works = 0;
		outcome->steady_from_ns = step->trace_start_ns;
		add_capped(&outcome->steady_from_ns, span_ns(step->time));
	}
	outcome->warm_up_ns += MIN(sum_ns, span_ns(model->piece->time));
}

static void take_piece(void *state, const struct piece *piece)
{
	struct advisor *advisor = state;
	struct outcome *outcome = advisor->outcomes[piece->process->index];
	rates_learn(advisor->rates, piece);
	model_build(&advisor->model, piece);
	plan_reset(&advisor->plan, &advisor->model);
	int64_t unchanged_ns = replay(&advisor->plan);
	add_critical_path(&advisor->plan, outcome->parts_ns);
	outcome->measured_ns += span_ns(piece->time);
	add_capped(&outcome->replayed_ns, unchanged_ns);
	outcome->best_case_ns += advisor->model.best_case_ns;
	outcome->works += piece->work_count;
	for (uint32_t i = 0; i < piece->work_count; i++)
		outcome->works_without_call += piece->works[i].step == NONE;
	add_warm_up(outcome, &advisor->model);
	try_rules(advisor, outcome, unchanged_ns);
}

static void add(void *state, const struct sample *sample)
{
	struct advisor *advisor = state;
	uint32_t index = sample->record->process;
	if (!advisor->collectors[index]) {
		const struct process *process = catalog_process(advisor->catalog, index);
		if (!process->has_work || !process->has_calls)
			return;
		advisor->collectors[index] = collector_new(advisor->catalog, index,
							   sample->in_range, take_piece, advisor);
		advisor->outcomes[index] = g_new0(struct outcome, 1);
	}
	collector_add(advisor->collectors[index], sample);
}

static void finish(void *state, struct report *report)
{
	struct advisor *advisor = state;
	for (guint i = 0; i < advisor->catalog->processes->len; i++)
		if (advisor->collectors[i]) {
			collector_finish(advisor->collectors[i]);
			outcome_store(report, i, advisor->outcomes[i]);
		}
}

/* Where calls may have been lost or left out, a gap between two proves nothing. */
static void forget_gaps(struct outcome *outcome)
{
	outcome->combined_saving_ns = outcome->gapless_saving_ns;
	for (int i = 0; i < RULE_COUNT; i++)
		if (all_rules[i]->reads_gaps)
			outcome->saving_ns[i] = 0;
}

static void conclude(struct report *report)
{
	const struct losses *losses = &report->catalog->losses;
	bool calls_lost = losses->discarded_events || losses->discarded_packets ||
			  losses->uncounted_gaps || losses->dropped_records;
	g_autoptr(GPtrArray) outcomes = g_ptr_array_new_with_free_func(g_free);
	int64_t works = table_sum(report_table(report, outcome_table.key), "works");
	bool calls_missing = calls_lost || other_threads_matter(report, works);
	for (guint i = 0; i < report->catalog->processes->len; i++) {
		struct outcome *outcome = outcome_load(report, i);
		if (outcome && calls_missing)
			forget_gaps(outcome);
		g_ptr_array_add(outcomes, outcome);
	}
	report_outcomes(report, (struct outcome *const *)outcomes->pdata);
}

static void destroy(void *state)
{
	struct advisor *advisor = state;
	for (guint i = 0; i < advisor->catalog->processes->len; i++) {
		g_clear_pointer(&advisor->collectors[i], collector_free);
		g_free(advisor->outcomes[i]);
	}
	g_free(advisor->collectors);
	g_free(advisor->outcomes);
	rates_free(advisor->rates);
	model_clear(&advisor->model);
	plan_clear(&advisor->plan);
	g_free(advisor);
}

const struct metric advice_metric = {
	.tables = TABLES(&advice_table, &replay_table),
	.types = COLLECTED_TYPES,
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
	.conclude = conclude,
	.private_tables = TABLES(&outcome_table, &rule_outcome_table, &leader_table),
};
