/* The job is all the processes of a report. Its prediction is made from their stored ones. */
#pragma once

#include "analysis/advice/prediction.h"

/* A replay is unsure if its error, or the share of calls that it lacks, is above this. */
#define TRUSTED_PERCENT 5

/* The caller owns the result. */
struct prediction *job_prediction(const struct report *report);

/* Whether many launches lack their work, beside so many GPU ops. Then no fix can be weighed. */
bool job_lacks_much_work(const struct report *report, int64_t gpu_ops);

/* Whether the selected range, with so many GPU ops, left out many launches of other threads. */
bool range_omits_launches(const struct report *report, int64_t gpu_ops);

/* Whether two processes that were alive at the same time used one GPU. */
bool job_shares_a_device(const struct catalog *catalog);
