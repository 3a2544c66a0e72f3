/*
 * Gathers one process's records into pieces. A piece ends at a moment when the host has waited for
 * all GPU work. If none comes in time it is cut anyway, and what is running then goes on in the
 * next piece.
 */
#pragma once

#include "analysis/advice/piece.h"
#include "analysis/metrics/metric.h"

#define COLLECTED_TYPES                                                     \
	(RECORD_WORK | RECORD_BIT(RECORD_CALL) | RECORD_BIT(RECORD_RANGE) | \
	 RECORD_BIT(RECORD_SYNC) | RECORD_BIT(RECORD_EVENT_RECORD) |        \
	 RECORD_BIT(RECORD_ALLOCATION) | RECORD_BIT(RECORD_OVERHEAD) |      \
	 RECORD_BIT(RECORD_MIGRATION) | RECORD_BIT(RECORD_FAULT))

/* The piece lasts only for the call. */
typedef void piece_consumer(void *data, const struct piece *piece);

struct collector;

/*
 * With `in_range`, pieces cover the time in which the selected range was open or its work ran.
 * Otherwise they run from the first call that issues work to the end of the last work, or of the
 * wait for it.
 */
struct collector *collector_new(const struct catalog *catalog, uint32_t process, bool in_range,
				piece_consumer *consume, void *data);
void collector_add(struct collector *collector, const struct sample *sample);

/* Hands over the last piece. */
void collector_finish(struct collector *collector);
void collector_free(struct collector *collector);
