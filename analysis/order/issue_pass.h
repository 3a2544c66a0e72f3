/*
 * The issue pass sees the records as they leave the join, which is the order in which each process
 * issued them. It holds launches against their work, finds polling loops, and leaves the clues
 * from which the gap pass works out what is missing and where a GPU was not really idle.
 */
#pragma once

#include "analysis/order/clue.h"
#include "analysis/sort/sorter.h"

typedef void sorted_consumer(void *data, const struct record *record);

struct issue_pass;

/* It adds struct clue to `clues`, the latest first, and emits the calls of polling loops. */
struct issue_pass *issue_pass_new(struct catalog *catalog, struct sorter *clues,
				  sorted_consumer *emit, void *data);
void issue_pass_free(struct issue_pass *pass);

/*
 * Takes any record, with its final process, device and times, and sets a call's `queued_ns`.
 * `arrival` tells the cycles of a process apart, which may come in any order.
 */
void issue_pass_add(struct issue_pass *pass, struct record *record, uint32_t arrival);

/* Returns the facts by process, which last as long as the pass. */
const struct process_facts *issue_pass_finish(struct issue_pass *pass);
