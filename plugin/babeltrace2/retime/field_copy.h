/* Deep copies of Babeltrace2 fields and field classes, of any type, from one trace into another. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_field_class, bt_field_class_put_ref)

/* The trace class to copy into, and the stream and event class being copied. All weak. */
struct copy_context {
	bt_trace_class *target;
	const bt_stream_class *stream_class;
	const bt_event_class *event_class; /* NULL while the stream class itself is copied */
	/* Integer classes -> their copies, for lengths and selectors to refer to. */
	GHashTable *copies;
};

/* The caller owns the result. Copy scopes (contexts, payload) in their order within a packet. */
bt_field_class *field_class_copy(const struct copy_context *context, const bt_field_class *class);

/* The class of `target` is a copy of that of `source`. Both are NULL for an absent scope. */
void field_copy(bt_field *target, const bt_field *source);
