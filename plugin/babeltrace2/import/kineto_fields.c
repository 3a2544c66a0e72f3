#include "plugin/babeltrace2/import/kineto_fields.h"

#include <string.h>

#include "plugin/babeltrace2/import/decimal.h"
#include "tracepoints/events/names.h"

G_STATIC_ASSERT(FIELD_COUNT <= 64);

#define DEFINITION(field, key, ...) [field] = { key, sizeof(key) - 1, __VA_ARGS__ },
#define MICROSECONDS .scale = 3
#define OBJECT(which) .container = (which), .type = JSON_OBJECT
#define ARRAY(which) .container = (which), .type = JSON_ARRAY

static const struct {
	const char *key;
	size_t length;
	int scale;
	enum container container;
	enum json_token type;
} definitions[FIELD_COUNT] = { KINETO_FIELDS(DEFINITION) };

static const struct {
	enum field first, end;
} members[CONTAINER_COUNT] = {
	[CONTAINER_ROOT] = { ROOT_EVENTS, JOB_RANK },
	[CONTAINER_JOB] = { JOB_RANK, DEVICE_ID },
	[CONTAINER_DEVICE] = { DEVICE_ID, ENTRY_PHASE },
	[CONTAINER_EVENT] = { ENTRY_PHASE, ARG_CORRELATION },
	[CONTAINER_ARGS] = { ARG_CORRELATION, GRID_X },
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
	for (enum container container = 0; container < CONTAINER_COUNT; container++) {
		for (enum field field = members[container].first; field < members[container].end;
		     field++) {
			uint8_t slot = key_hash(definitions[field].key, definitions[field].length);
			while (fields->by_hash[container][slot])
				slot++;
			fields->by_hash[container][slot] = (uint8_t)field;
		}
	}
}

void fields_release(struct fields *fields)
{
	for (size_t i = 0; i < FIELD_COUNT; i++)
		g_string_free(fields->values[i].text, true);
	g_free(fields->error);
}

enum field field_by_key(const struct fields *fields, enum container container, const char *key,
			size_t length)
{
	uint8_t slot = key_hash(key, length);
	for (enum field field; (field = fields->by_hash[container][slot]); slot++) {
		if (definitions[field].length == length &&
		    !memcmp(definitions[field].key, key, length))
			return field;
	}
	return FIELD_NONE;
}

enum container field_container(enum field field, enum json_token type)
{
	return definitions[field].type == type ? definitions[field].container : CONTAINER_NONE;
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
		/* One byte over the limit is kept, so that batch_text() marks the cut. */
		g_string_truncate(value->text, 0);
		g_string_append_len(value->text, text, (gssize)MIN(length, NAME_MAX_BYTES + 1));
	} else if (type == JSON_NUMBER) {
		int scale = definitions[field].scale;
		enum decimal_status status = decimal_parse(text, length, scale, &value->number);
		value->problem = NULL;
		if (status == DECIMAL_OVERFLOW)
			value->problem =
				scale ? "overflows 64-bit nanoseconds" : "overflows 64 bits";
		else if (status == DECIMAL_ROUNDED && !scale)
			value->problem = "is not a whole number";
	}
}

void fields_multiply(struct fields *fields, enum field field, enum json_token type,
		     const char *text, size_t length)
{
	struct value *value = &fields->values[field];
	int64_t product = fields_have(fields, field) ? value->number : 1;
	fields_store(fields, field, JSON_NUMBER, type == JSON_NUMBER ? text : "0",
		     type == JSON_NUMBER ? length : 1);
	if (value->problem || __builtin_mul_overflow(value->number, product, &value->number))
		value->number = 0;
}

void fields_fail(struct fields *fields, enum field field, const char *problem)
{
	if (!fields->error)
		fields->error = g_strdup_printf("\"%s\" %s", definitions[field].key, problem);
}

bool fields_check(struct fields *fields, enum field field, enum json_token type)
{
	if (!fields_have(fields, field))
		return false;
	if (fields->values[field].type == type)
		return true;
	g_autofree char *problem = g_strdup_printf(
		"is %s, but must be %s", type_names[fields->values[field].type], type_names[type]);
	fields_fail(fields, field, problem);
	return false;
}

int64_t fields_signed(struct fields *fields, enum field field)
{
	if (!fields_check(fields, field, JSON_NUMBER))
		return 0;
	if (!fields->values[field].problem)
		return fields->values[field].number;
	fields_fail(fields, field, fields->values[field].problem);
	return 0;
}

uint64_t fields_unsigned(struct fields *fields, enum field field, int64_t max)
{
	int64_t number = fields_signed(fields, field);
	if (number >= 0 && number <= max)
		return number;
	fields_fail(fields, field, number < 0 ? "is negative" : "is too large");
	return 0;
}

const GString *fields_text(struct fields *fields, enum field field)
{
	GString *text = fields->values[field].text;
	return fields_check(fields, field, JSON_STRING) ? text : g_string_truncate(text, 0);
}
