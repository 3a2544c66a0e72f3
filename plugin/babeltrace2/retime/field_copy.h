/* Copies fields and their classes, of any type, from one Babeltrace2 trace into another. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_field_class, bt_field_class_put_ref)

/* Where the classes of one event come from and go. All weak. */
struct class_copy {
	bt_trace_class *target;
	const bt_stream_class *stream_class;
	const bt_event_class *event_class; /* NULL while the stream class itself is copied */
	/* Integer classes -> their copies, for lengths and selectors to refer to. */
	GHashTable *copies;
};

/* The caller owns the result. Scopes must be copied in the order that they have in a packet. */
bt_field_class *field_class_copy(const struct class_copy *copy, const bt_field_class *class);

/* The class of `target` is a copy of that of `source`. Both are NULL for an absent scope. */
void field_copy(bt_field *target, const bt_field *source);
