/*
 * Each process's outcome as rows of private tables, which is how it reaches the advice, in one run
 * as through a summary. A member that has no column here arrives as 0.
 */
#pragma once

#include "analysis/advice/outcome.h"

extern const struct table_def outcome_table, rule_outcome_table, leader_table;

/* Processes must come in order. */
void outcome_store(struct report *report, uint32_t process, const struct outcome *outcome);

/* NULL if the process has none. The caller owns the result. */
struct outcome *outcome_load(const struct report *report, uint32_t process);
