/*
 * Makes Babeltrace2 event classes and messages from the tables of event_schema.h. A component may
 * bring tables of its own, whose offsets are then into a struct of its own. As in GLib, running out
 * of memory aborts.
 */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "plugin/babeltrace2/event_schema.h"

/* Adds an event class to the stream class, which owns it. */
bt_event_class *event_class_add(bt_stream_class *stream_class, const struct event_schema *schema);

/* Sets the payload of an event of that schema's class. A null or empty text is TEXT_UNKNOWN. */
void event_fill(bt_event *event, const struct event_schema *schema, const void *values);

/* Aborts unless done: for the calls that, given valid arguments, fail only for want of memory. */
void require(bool done);

/* Aborts if Babeltrace2 could not allocate an object; else returns it. */
void *allocated(const void *object);
