/*
 * The live view of `cutide top`, which takes events as they are delivered. It writes an interval
 * once every process that sees the device has sent a watermark past it, and shows "pending" until
 * then. Memory does not grow with time.
 */
#pragma once

#include "analysis/live/view.h"
#include "analysis/order/communication.h"
#include "analysis/order/event.h"

struct live;

/* `memory_bytes` bounds the records that wait for a watermark. The others must outlast it. */
struct live *live_new(struct view *view, size_t memory_bytes,
		      const struct communication_globs *communication);
void live_free(struct live *live);

/* Everything that was delivered before this time, since the epoch, has been added. */
void live_advance(struct live *live, int64_t now_ns);

/* An event that was delivered at the time last given. */
bool live_add(struct live *live, const struct event *event, GError **error);

/* Events were lost from the time last given until this one. `count` is 0 if nobody counted. */
void live_lose(struct live *live, int64_t count, int64_t until_ns);

/* Writes the intervals that are left, and the total. Nothing may follow. */
void live_finish(struct live *live);
