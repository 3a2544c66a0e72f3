#include "analysis/advice/outcome_tables.h"

struct outcome_row {
	struct row row;
	struct outcome outcome;
};

/* clang-format off */
#define OUTCOME(key, member) { key, UNIT_NS, offsetof(struct outcome_row, outcome.member) }
const struct table_def outcome_table = {
	.key = "outcomes",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct outcome_row),
	.columns = COLUMNS(
		OUTCOME("measured_ns", measured_ns),
		OUTCOME("replayed_ns", replayed_ns),
		OUTCOME("best_case_ns", best_case_ns),
		OUTCOME("compute_ns", parts_ns[PART_COMPUTE]),
		OUTCOME("copy_ns", parts_ns[PART_COPY]),
		OUTCOME("comm_ns", parts_ns[PART_COMMUNICATION]),
		OUTCOME("host_ns", parts_ns[PART_HOST]),
		OUTCOME("latency_ns", parts_ns[PART_LATENCY]),
		OUTCOME("warm_up_ns", warm_up_ns),
		OUTCOME("steady_from_ns", steady_from_ns),
		OUTCOME("steady_works", steady_works),
		OUTCOME("works", works),
		OUTCOME("works_without_call", works_without_call),
		OUTCOME("combined_saving_ns", combined_saving_ns),
		OUTCOME("gapless_saving_ns", gapless_saving_ns)),
};

struct rule_row {
	struct row row;
	const char *rule;
	int64_t saving_ns;
	struct evidence evidence;
};

#define EVIDENCE(member, unit) { #member, unit, offsetof(struct rule_row, evidence.member) }
const struct table_def rule_outcome_table = {
	.key = "rule_outcomes",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct rule_row),
	.columns = COLUMNS(
		PRIVATE_COLUMN(rule_row, rule, UNIT_TEXT),
		PRIVATE_COLUMN(rule_row, saving_ns, UNIT_NS),
		EVIDENCE(count, UNIT_COUNT),
		EVIDENCE(bytes, UNIT_BYTES),
		EVIDENCE(time_ns, UNIT_NS),
		EVIDENCE(async_count, UNIT_COUNT),
		EVIDENCE(streams, UNIT_COUNT),
		EVIDENCE(setup_ns, UNIT_NS),
		EVIDENCE(at_most, UNIT_FLAG),
		EVIDENCE(rates, UNIT_ID)),
};

struct leader_row {
	struct row row;
	const char *rule, *of, *name;
	double weight;
};

const struct table_def leader_table = {
	.key = "rule_leaders",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct leader_row),
	.columns = COLUMNS(
		PRIVATE_COLUMN(leader_row, rule, UNIT_TEXT),
		PRIVATE_COLUMN(leader_row, of, UNIT_TEXT),
		PRIVATE_COLUMN(leader_row, name, UNIT_TEXT),
		PRIVATE_COLUMN(leader_row, weight, UNIT_RATIO)),
};
/* clang-format on */

static const struct {
	const char *of;
	size_t offset;
} leaders[] = {
	{ "range", offsetof(struct evidence, range) },
	{ "buffer", offsetof(struct evidence, buffer) },
	{ "kernel", offsetof(struct evidence, kernel) },
};

static void store_rule(struct report *report, const struct rule_row *row)
{
	report_add_row(report, &rule_outcome_table, row);
	for (size_t i = 0; i < G_N_ELEMENTS(leaders); i++) {
		const struct leader *leader = G_STRUCT_MEMBER_P(&row->evidence, leaders[i].offset);
		for (int slot = 0; slot < LEADER_SLOTS; slot++) {
			struct leader_row entry = { row->row, row->rule, leaders[i].of,
						    names_text(report->catalog->names,
							       leader->names[slot]),
						    leader->weights[slot] };
			if (entry.weight > 0)
				report_add_row(report, &leader_table, &entry);
		}
	}
}

void outcome_store(struct report *report, uint32_t process, const struct outcome *outcome)
{
	report_add_row(report, &outcome_table, &(struct outcome_row){ { process }, *outcome });
	for (int i = 0; i < RULE_COUNT; i++)
		if (outcome->saving_ns[i] > 0)
			store_rule(report, &(struct rule_row){ { process },
							       all_rules[i]->name,
							       outcome->saving_ns[i],
							       outcome->evidence[i] });
}

static void load_leader(const struct report *report, const struct rule_row *rule, const char *of,
			struct leader *leader)
{
	const struct table *table = report_table(report, leader_table.key);
	size_t first, count = table_rows_of(table, rule->row.owner, &first);
	for (size_t i = first, slot = 0; i < first + count && slot < LEADER_SLOTS; i++) {
		const struct leader_row *row = table_row(table, i);
		if (g_strcmp0(row->rule, rule->rule) != 0 || g_strcmp0(row->of, of) != 0)
			continue;
		leader->names[slot] = row->name ? names_add(report->catalog->names, row->name) : 0;
		leader->weights[slot++] = row->weight;
	}
}

static void load_rule(const struct report *report, const struct rule_row *row,
		      struct outcome *outcome)
{
	for (int rule = 0; rule < RULE_COUNT; rule++) {
		if (g_strcmp0(all_rules[rule]->name, row->rule) != 0)
			continue;
		struct evidence *evidence = &outcome->evidence[rule];
		outcome->saving_ns[rule] = row->saving_ns;
		*evidence = row->evidence;
		evidence->rates = CLAMP(evidence->rates, RATE_UNNEEDED, RATE_GUESSED);
		for (size_t i = 0; i < G_N_ELEMENTS(leaders); i++)
			load_leader(report, row, leaders[i].of,
				    G_STRUCT_MEMBER_P(evidence, leaders[i].offset));
	}
}

struct outcome *outcome_load(const struct report *report, uint32_t process)
{
	const struct outcome_row *row = report_row(report, &outcome_table, process);
	if (!row)
		return NULL;
	struct outcome *outcome = g_memdup2(&row->outcome, sizeof(*outcome));
	const struct table *rules = report_table(report, rule_outcome_table.key);
	size_t first, count = table_rows_of(rules, process, &first);
	for (size_t i = first; i < first + count; i++)
		load_rule(report, table_row(rules, i), outcome);
	return outcome;
}
