/* The part of sink.cutide.report that writes figures interval by interval. */
#pragma once

#include "plugin/babeltrace2/feed.h"
#include "plugin/babeltrace2/report_settings.h"

/* Whether source.ctf.lttng-live feeds the port, directly or through filters. */
bool port_is_live(const bt_port_input *port);

struct intervals;

/* The settings must outlast it. Opens the output. */
struct intervals *intervals_new(const struct report_settings *settings, GError **error);
void intervals_free(struct intervals *intervals);

/* Whether it follows the messages as they come. If not, they go to a feed. */
bool intervals_follow(const struct intervals *intervals);

/* Messages come in order of time. The caller keeps its reference. */
bool intervals_take(struct intervals *intervals, const bt_message *message, GError **error);

/* No message is ready. */
bool intervals_pause(struct intervals *intervals, GError **error);

/* Writes the rest and the total: of the messages that it followed, or else of the feed. */
bool intervals_finish(struct intervals *intervals, struct feed *feed, GError **error);
