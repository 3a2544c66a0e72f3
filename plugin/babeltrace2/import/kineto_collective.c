#include "plugin/babeltrace2/import/kineto_collective.h"

#include <string.h>

#include "analysis/order/communication.h"
#include "plugin/babeltrace2/import/reader.h"
#include "tracepoints/events/names.h"

#define OPERATOR "record_param_comms"
#define RANGE_PREFIX "nccl:"

/* Patterns for PyTorch's names of its types, and for those of C++ in "Input type". */
static const struct {
	const char *pattern;
	int64_t bytes;
} types[] = {
	{ "*Float8*", 1 },    { "*Float4*", 1 },  { "ComplexDouble", 16 }, { "ComplexFloat", 8 },
	{ "ComplexHalf", 4 }, { "*BFloat16", 2 }, { "*Half", 2 },	   { "?loat", 4 },
	{ "?ouble", 8 },      { "?ong*", 8 },	  { "?hort*", 2 },	   { "?nt", 4 },
	{ "Byte", 1 },	      { "*?har", 1 },	  { "?ool", 1 },	   { "UInt16", 2 },
	{ "UInt32", 4 },      { "UInt64", 8 },
};

static const char *text_of(const struct fields *fields, enum field field)
{
	const struct value *value = &fields->values[field];
	return fields_have(fields, field) && value->type == JSON_STRING ? value->text->str : "";
}

/* 0 unless it is a whole number from 0 to `max`. */
static int64_t number_of(const struct fields *fields, enum field field, int64_t max)
{
	const struct value *value = &fields->values[field];
	bool sound = fields_have(fields, field) && value->type == JSON_NUMBER && !value->problem;
	return sound && value->number >= 0 && value->number <= max ? value->number : 0;
}

static int64_t bytes_of(const struct fields *fields, enum field elements, enum field type)
{
	/* GLib's patterns abort on text that is not UTF-8. */
	const char *name = text_of(fields, type);
	for (size_t i = 0; g_str_is_ascii(name) && i < G_N_ELEMENTS(types); i++)
		if (g_pattern_match_simple(types[i].pattern, name))
			return number_of(fields, elements, IMPORT_MAX_BYTES) * types[i].bytes;
	return 0;
}

bool kineto_may_be_collective(const struct fields *fields)
{
	const char *name = text_of(fields, ENTRY_NAME);
	return !*name || (*name == *OPERATOR && g_str_equal(name, OPERATOR)) ||
	       (*name == *RANGE_PREFIX && g_str_has_prefix(name, RANGE_PREFIX));
}

/* The parts of a group that was split may have one name, so its ranks count too. */
static uint64_t communicator_of(const struct fields *fields)
{
	g_autofree char *both = g_strconcat(text_of(fields, ARG_GROUP_NAME),
					    text_of(fields, ARG_GROUP_RANKS), NULL);
	return name_hash(both, strlen(both));
}

static void read_arguments(const struct fields *fields, struct event *event)
{
	event->kind = collective_named(text_of(fields, ARG_COLLECTIVE));
	event->bytes = MAX(bytes_of(fields, ARG_INPUTS, ARG_TYPE),
			   bytes_of(fields, ARG_OUTPUTS, ARG_TYPE));
	event->group_size = number_of(fields, ARG_GROUP_SIZE, UINT32_MAX);
	event->sequence = number_of(fields, ARG_SEQUENCE, UINT32_MAX);
	event->communicator = communicator_of(fields);
}

/* A range has only the first input, which is the whole size of these kinds alone. */
static void read_range(const struct fields *fields, const char *name, struct event *event)
{
	enum collective_kind kind = range_collective(name);
	bool whole = kind == COLLECTIVE_ALL_REDUCE || kind == COLLECTIVE_ALL_TO_ALL ||
		     kind == COLLECTIVE_BROADCAST || kind == COLLECTIVE_REDUCE ||
		     kind == COLLECTIVE_SEND || kind == COLLECTIVE_RECV ||
		     g_str_has_suffix(name, "reduce_scatter_base");
	event->bytes = whole && !strstr(name, "coalesced")
			       ? bytes_of(fields, INPUT_ELEMENTS, INPUT_TYPE)
			       : 0;
	event->kind = event->bytes ? kind : COLLECTIVE_UNKNOWN;
}

void kineto_add_collective(const struct fields *fields, const struct event *entry,
			   struct batch *batch)
{
	bool is_kernel = entry->type == EVENT_KERNEL;
	if (is_kernel ? !fields_have(fields, ARG_COLLECTIVE) || !entry->correlation
		      : !kineto_may_be_collective(fields))
		return;
	struct event event = { .type = EVENT_IMPORTED_COLLECTIVE,
			       .thread = entry->thread,
			       .correlation = entry->correlation,
			       .time_ns = entry->start_ns };
	if (fields_have(fields, ARG_COLLECTIVE))
		read_arguments(fields, &event);
	else
		read_range(fields, text_of(fields, ENTRY_NAME), &event);
	/* The operator is also used for waits, which launch nothing. */
	if (event.time_ns && (is_kernel || event.kind))
		batch_add(batch, &event);
}
