/* The intake: converts an event into a record, and keeps every value within its valid range. */
#pragma once

#include "analysis/order/event.h"
#include "analysis/order/names.h"
#include "analysis/order/record.h"

/* Times lie below this, so that adding or subtracting two of them cannot overflow. */
#define TIME_LIMIT_NS (INT64_C(1) << 62)

/*
 * For events that are not definitions. The record's name is provisional, its times lack the base
 * of its process, and its process and device are not set.
 */
void intake(const struct event *event, struct names *names, struct record *record);

/* Adds an offset to both ends. False if the result would lie outside [least_ns, the limit). */
bool span_shift(struct span *span, int64_t offset_ns, int64_t least_ns);
