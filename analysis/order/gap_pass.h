/*
 * The gap pass, which is the last of the ordering stage. It reads the clues from last to first,
 * since only what comes later shows that work was waiting to start, or should have run. It emits a
 * RECORD_MISSING for each launch whose work is missing, and a RECORD_GAP for each span in which a
 * device ran nothing although it had something to do.
 */
#pragma once

#include "analysis/order/issue_pass.h"

/* Drains the sorter. The processes' lives and pauses must be known. */
void gap_pass(const struct catalog *catalog, const struct process_facts *facts,
	      struct sorter *clues, sorted_consumer *emit, void *data);
