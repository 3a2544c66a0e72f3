#include "plugin/babeltrace2/import/kineto_fields.h"

#include <string.h>

#include "plugin/babeltrace2/import/decimal.h"
#include "tracepoints/events/names.h"

G_STATIC_ASSERT(FIELD_COUNT <= 64);

#define KEY(text) .key = (text), .length = sizeof(text) - 1
#define MICROSECONDS .scale = 3
#define OBJECT(place) .inside = (place), .container = JSON_OBJECT
#define ARRAY(place) .inside = (place), .container = JSON_ARRAY

static const struct {
	const char *key;
	size_t length;
	int scale;
	enum place inside;
	enum json_token container;
} definitions[FIELD_COUNT] = {
	[ROOT_EVENTS] = { KEY("traceEvents"), ARRAY(PLACE_EVENTS) },
	[ROOT_DEVICES] = { KEY("deviceProperties"), ARRAY(PLACE_DEVICES) },
	[ROOT_OLD_DEVICES] = { KEY("computeProperties"), ARRAY(PLACE_DEVICES) },
	[ROOT_JOB] = { KEY("distributedInfo"), OBJECT(PLACE_JOB) },
	[ROOT_BASE] = { KEY("baseTimeNanoseconds") },
	[ROOT_VERSION] = { KEY("schemaVersion") },
	[ROOT_HOST] = { KEY("host_name") },
	[ROOT_WARNINGS] = { KEY("WARNING"), ARRAY(PLACE_WARNINGS) },
	[JOB_RANK] = { KEY("rank") },
	[DEVICE_ID] = { KEY("id") },
	[DEVICE_NAME] = { KEY("name") },
	[DEVICE_MEMORY] = { KEY("totalGlobalMem") },
	[DEVICE_MAJOR] = { KEY("computeMajor") },
	[DEVICE_MINOR] = { KEY("computeMinor") },
	[DEVICE_MULTIPROCESSORS] = { KEY("numSms") },
	[ENTRY_PHASE] = { KEY("ph") },
	[ENTRY_CATEGORY] = { KEY("cat") },
	[ENTRY_NAME] = { KEY("name") },
	[ENTRY_PID] = { KEY("pid") },
	[ENTRY_TID] = { KEY("tid") },
	[ENTRY_START] = { KEY("ts"), MICROSECONDS },
	[ENTRY_DURATION] = { KEY("dur"), MICROSECONDS },
	[ENTRY_ARGS] = { KEY("args"), OBJECT(PLACE_ARGS) },
	[ARG_CORRELATION] = { KEY("correlation") },
	[ARG_DEVICE] = { KEY("device") },
	[ARG_STREAM] = { KEY("stream") },
	[ARG_BYTES] = { KEY("bytes") },
	[ARG_FROM_DEVICE] = { KEY("fromDevice") },
	[ARG_TO_DEVICE] = { KEY("toDevice") },
	[ARG_REGISTERS] = { KEY("registers per thread") },
	[ARG_SHARED_BYTES] = { KEY("shared memory") },
	[ARG_GRID] = { KEY("grid"), ARRAY(PLACE_GRID) },
	[ARG_BLOCK] = { KEY("block"), ARRAY(PLACE_BLOCK) },
	[ARG_GRAPH] = { KEY("graph id") },
	[ARG_GRAPH_NODE] = { KEY("graph node id") },
	[ARG_WAITED_STREAM] = { KEY("wait_on_stream") },
	[ARG_WAITED_EVENT] = { KEY("wait_on_cuda_event_id") },
	[ARG_WAITED_CORRELATION] = { KEY("wait_on_cuda_event_record_corr_id") },
	[ARG_NAME] = { KEY("name") },
	[GRID_X] = { KEY("grid[0]") },
	[GRID_Y] = { KEY("grid[1]") },
	[GRID_Z] = { KEY("grid[2]") },
	[BLOCK_X] = { KEY("block[0]") },
	[BLOCK_Y] = { KEY("block[1]") },
	[BLOCK_Z] = { KEY("block[2]") },
};

static const struct {
	enum field first, end;
} members[PLACE_COUNT] = {
	[PLACE_ROOT] = { ROOT_EVENTS, JOB_RANK },
	[PLACE_JOB] = { JOB_RANK, DEVICE_ID },
	[PLACE_DEVICE] = { DEVICE_ID, ENTRY_PHASE },
	[PLACE_EVENT] = { ENTRY_PHASE, ARG_CORRELATION },
	[PLACE_ARGS] = { ARG_CORRELATION, GRID_X },
};

static const char *const type_names[] = {
	[JSON_STRING] = "a string",  [JSON_NUMBER] = "a number", [JSON_BOOLEAN] = "a boolean",
	[JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array",
};

static uint8_t key_hash(const char *key, size_t length)
{
	return length ? (uint8_t)(length * 37 + (uint8_t)key[0] * 5UL + (uint8_t)key[length - 1])
		      : 0;
}

void fields_init(struct fields *fields)
{
	*fields = (struct fields){ 0 };
	for (size_t i = 0; i < FIELD_COUNT; i++)
		fields->values[i].text = g_string_new(NULL);
	for (enum place place = 0; place < PLACE_COUNT; place++) {
		for (enum field field = members[place].first; field < members[place].end; field++) {
			uint8_t slot = key_hash(definitions[field].key, definitions[field].length);
			while (fields->by_hash[place][slot])
				slot++;
			fields->by_hash[place][slot] = (uint8_t)field;
		}
	}
}

void fields_release(struct fields *fields)
{
	for (size_t i = 0; i < FIELD_COUNT; i++)
		g_string_free(fields->values[i].text, true);
	g_free(fields->complaint);
}

enum field field_by_key(const struct fields *fields, enum place place, const char *key,
			size_t length)
{
	uint8_t slot = key_hash(key, length);
	for (enum field field; (field = fields->by_hash[place][slot]); slot++) {
		if (definitions[field].length == length &&
		    !memcmp(definitions[field].key, key, length))
			return field;
	}
	return FIELD_NONE;
}

enum place field_place(enum field field, enum json_token type)
{
	return definitions[field].container == type ? definitions[field].inside : PLACE_NONE;
}

void fields_store(struct fields *fields, enum field field, enum json_token type, const char *text,
		  size_t length)
{
	if (type == JSON_NULL)
		return;
	struct value *value = &fields->values[field];
	fields->present |= UINT64_C(1) << field;
	value->type = type;
	if (type == JSON_STRING) {
		/* One byte more than a name can have shows that it is to be cut. */
		g_string_truncate(value->text, 0);
		g_string_append_len(value->text, text, (gssize)MIN(length, NAME_MAX_BYTES + 1));
	} else if (type == JSON_NUMBER) {
		int scale = definitions[field].scale;
		enum decimal_status status = decimal_parse(text, length, scale, &value->number);
		value->flaw = NULL;
		if (status == DECIMAL_OVERFLOW)
			value->flaw = scale ? "overflows 64-bit nanoseconds" : "overflows 64 bits";
		else if (status == DECIMAL_ROUNDED && !scale)
			value->flaw = "is not a whole number";
	}
}

void fields_complain(struct fields *fields, enum field field, const char *problem)
{
	if (!fields->complaint)
		fields->complaint = g_strdup_printf("\"%s\" %s", definitions[field].key, problem);
}

bool fields_check(struct fields *fields, enum field field, enum json_token type)
{
	if (!fields_have(fields, field))
		return false;
	if (fields->values[field].type == type)
		return true;
	g_autofree char *problem = g_strdup_printf(
		"is %s, but must be %s", type_names[fields->values[field].type], type_names[type]);
	fields_complain(fields, field, problem);
	return false;
}

int64_t fields_signed(struct fields *fields, enum field field)
{
	if (!fields_check(fields, field, JSON_NUMBER))
		return 0;
	if (!fields->values[field].flaw)
		return fields->values[field].number;
	fields_complain(fields, field, fields->values[field].flaw);
	return 0;
}

uint64_t fields_unsigned(struct fields *fields, enum field field, int64_t most)
{
	int64_t number = fields_signed(fields, field);
	if (number >= 0 && number <= most)
		return number;
	fields_complain(fields, field, number < 0 ? "is negative" : "is too large");
	return 0;
}

const GString *fields_text(struct fields *fields, enum field field)
{
	GString *text = fields->values[field].text;
	return fields_check(fields, field, JSON_STRING) ? text : g_string_truncate(text, 0);
}
