/* A what-if is a question bound to a trace. Like a rule, it changes a scenario. */
#pragma once

#include "analysis/advice/question.h"
#include "analysis/model/replay.h"

/* What a question comes to in some segments. All zero is none. */
struct answer {
	int64_t saving_ns;
	int64_t count, time_ns; /* of the GPU ops that it changes */
	int64_t pageable_ns;	/* of that time, in pageable copies that `link` changes */
	int64_t comm_ns;	/* and in communication kernels */
	int64_t matched_terms;	/* a bit for each that changed something */
};

/* `text` must be a question. The catalog must outlive the result. */
struct what_if *what_if_new(const struct catalog *catalog, const char *text);
void what_if_free(struct what_if *what_if);

/* Changes the scenario, and adds to all of the answer but its saving. */
void what_if_apply(struct what_if *what_if, struct scenario *scenario, struct answer *answer);

/* Adds all of `other` but its saving. */
void answer_merge(struct answer *answer, const struct answer *other);
