#include "plugin/babeltrace2/component.h"

#include "analysis/base/error.h"
#include "analysis/base/units.h"
#include "analysis/order/communication.h"
#include "analysis/table/report.h"

void component_fail(bt_self_component *self, const GError *error)
{
	(void)BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(self, "%s", error->message);
}

void iterator_fail(bt_self_message_iterator *self, const GError *error)
{
	(void)BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_MESSAGE_ITERATOR(self, "%s",
									 error->message);
}

bool sink_interrupted(void *self)
{
	return bt_self_component_sink_is_interrupted(self);
}

bool iterator_interrupted(void *self)
{
	return bt_self_message_iterator_is_interrupted(self);
}

#define ADD_MIP_VERSIONS                                          \
	(int)bt_integer_range_set_unsigned_add_range(versions, 0, \
						     MIN(1, bt_get_maximal_mip_version()))

MIP_VERSIONS_METHOD(source)
{
	return ADD_MIP_VERSIONS;
}

MIP_VERSIONS_METHOD(filter)
{
	return ADD_MIP_VERSIONS;
}

MIP_VERSIONS_METHOD(sink)
{
	return ADD_MIP_VERSIONS;
}

static bool read_count(const bt_value *value, int64_t *count)
{
	if (bt_value_is_signed_integer(value))
		*count = bt_value_integer_signed_get(value);
	else if (bt_value_is_unsigned_integer(value))
		*count = (int64_t)bt_value_integer_unsigned_get(value);
	else
		return false;
	return *count >= 0;
}

static bool read_texts(const bt_value *value, const char **texts, uint64_t most)
{
	bool several = bt_value_is_array(value);
	uint64_t count = several ? bt_value_array_get_length(value) : 1;
	for (uint64_t i = 0; i < count; i++) {
		const bt_value *text =
			several ? bt_value_array_borrow_element_by_index_const(value, i) : value;
		if (i == most || !bt_value_is_string(text) || !*bt_value_string_get(text) ||
		    !g_utf8_validate(bt_value_string_get(text), -1, NULL))
			return false;
		texts[i] = bt_value_string_get(text);
	}
	return true;
}

/* NULL on success, else what the value should have been. */
static const char *read_value(const struct parameter *parameter, const bt_value *value)
{
	switch (parameter->type) {
	case PARAMETER_TEXT:
		if (!bt_value_is_string(value))
			return "a string, in double quotes";
		*(const char **)parameter->destination = bt_value_string_get(value);
		return NULL;
	case PARAMETER_COUNT:
		return read_count(value, parameter->destination) ? NULL
								 : "a whole number, 0 or more";
	case PARAMETER_DURATION:
		if (bt_value_is_string(value)
			    ? duration_parse(bt_value_string_get(value), parameter->destination)
			    : read_count(value, parameter->destination))
			return NULL;
		return "a time with a unit (ns, us, ms, s, min or h), such as \"1.5ms\"";
	case PARAMETER_FLAG:
		if (!bt_value_is_bool(value))
			return "true or false";
		*(bool *)parameter->destination = bt_value_bool_get(value);
		return NULL;
	case PARAMETER_GLOBS:
		if (read_texts(value, ((struct communication_globs *)parameter->destination)->all,
			       MAX_COMMUNICATION_GLOBS))
			return NULL;
		return "a pattern for kernel names, such as \"my_all_reduce*\", or up "
		       "to " G_STRINGIFY(MAX_COMMUNICATION_GLOBS) " of them";
	case PARAMETER_QUESTIONS:
		if (read_texts(value, ((struct questions *)parameter->destination)->all,
			       MAX_QUESTIONS))
			return NULL;
		return "a question, such as \"kernel:gemm*=2x\", or up "
		       "to " G_STRINGIFY(MAX_QUESTIONS) " of them";
	case PARAMETER_VALUE:
		*(const bt_value **)parameter->destination = value;
		return NULL;
	}
	g_assert_not_reached();
}

struct reading {
	const struct parameter *table;
	GError **error;
};

static bt_value_map_foreach_entry_const_func_status read_entry(const char *name,
							       const bt_value *value, void *data)
{
	const struct reading *reading = data;
	g_autoptr(GString) known = g_string_new(NULL);
	for (const struct parameter *parameter = reading->table; parameter->name; parameter++) {
		g_string_append_printf(known, "%s%s", known->len ? ", " : "", parameter->name);
		if (!g_str_equal(parameter->name, name))
			continue;
		const char *expected = read_value(parameter, value);
		if (!expected)
			return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_OK;
		FAIL_USAGE(reading->error, "`%s` must be %s", name, expected);
		return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT;
	}
	FAIL_USAGE(reading->error, "there is no parameter `%s`; the parameters are: %s", name,
		   known->str);
	return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT;
}

bool parameters_read(const bt_value *parameters, const struct parameter *table, GError **error)
{
	struct reading reading = { table, error };
	return bt_value_map_foreach_entry_const(parameters, read_entry, &reading) ==
	       BT_VALUE_MAP_FOREACH_ENTRY_CONST_STATUS_OK;
}
