/* Helpers for every Babeltrace2 component: reading parameters by a table, and reporting errors. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

/* Adds the error's message to the causes of the current thread's Babeltrace2 error. */
void component_fail(bt_self_component *self, const GError *error);
void iterator_fail(bt_self_message_iterator *self, const GError *error);

/* For feed_watch(), with a bt_self_component_sink or a bt_self_message_iterator. */
bool sink_interrupted(void *self);
bool iterator_interrupted(void *self);

/*
 * The versions of Babeltrace2's message protocol that a component speaks: 0, and 1 where the
 * library has it.
 */
#define MIP_VERSIONS_METHOD(type)                                                        \
	bt_component_class_get_supported_mip_versions_method_status type##_mip_versions( \
		G_GNUC_UNUSED bt_self_component_class_##type *class,                     \
		G_GNUC_UNUSED const bt_value *parameters, G_GNUC_UNUSED void *data,      \
		G_GNUC_UNUSED bt_logging_level level, bt_integer_range_set_unsigned *versions)
MIP_VERSIONS_METHOD(source);
MIP_VERSIONS_METHOD(filter);
MIP_VERSIONS_METHOD(sink);

enum parameter_type {
	PARAMETER_TEXT,	    /* const char *, borrowed from the parameters */
	PARAMETER_COUNT,    /* int64_t, from an integer of either sign that is not negative */
	PARAMETER_DURATION, /* int64_t ns, from such an integer or from text like "1.5ms" */
	PARAMETER_FLAG,	    /* bool */
	PARAMETER_GLOBS, /* struct communication_globs, borrowed, from a string or an array of them
			  */
	PARAMETER_QUESTIONS, /* struct questions, likewise */
	PARAMETER_VALUE,     /* const bt_value *, borrowed, of any type */
};

struct parameter {
	const char *name;
	enum parameter_type type;
	void *destination; /* left as it is if the parameter is absent */
};

/* `table` ends with an entry that has no name. A parameter that is not in it is an error. */
bool parameters_read(const bt_value *parameters, const struct parameter *table, GError **error);
