/*
 * The host pass, which is the first pass of the ordering stage. It follows each host thread through
 * time. It pairs the begins and ends of ranges, tells each call which ranges are open around it,
 * and attaches labels, collectives and declared traffic to the calls that they describe.
 */
#pragma once

#include "analysis/base/heap.h"
#include "analysis/order/catalog.h"
#include "analysis/order/record.h"

typedef void record_consumer(void *data, struct record *record);

struct host_pass;

struct host_pass *host_pass_new(struct catalog *catalog, record_consumer *emit, void *data);

/* The order in which the pass needs its records. `tie` must not depend on arrival. */
struct sort_key host_pass_key(const struct record *record, uint64_t tie);

/* Takes a timed record whose name is resolved and, if it is a call, classified. */
void host_pass_add(struct host_pass *pass, struct record *record);

/* Counts the ranges that never ended, and frees the pass. */
void host_pass_finish(struct host_pass *pass);
