/* The component filter.cutide.retime, whose iterator passes its input twice through a retimer. */
#include "analysis/base/error.h"
#include "analysis/order/ordering.h"
#include "plugin/babeltrace2/component.h"
#include "plugin/babeltrace2/report_settings.h"
#include "plugin/babeltrace2/retime/components.h"
#include "plugin/babeltrace2/retime/retimer.h"

/* Statuses with the same meaning have the same value in every Babeltrace2 enum, so they convert. */
typedef bt_message_iterator_class_next_method_status next_status;
#define NEXT_OK BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_OK
#define NEXT_END BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_END
#define NEXT_AGAIN BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_AGAIN
#define NEXT_ERROR BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_ERROR

struct filter {
	bt_self_component_port_input *port; /* weak */
	const bt_value *parameters;	    /* owned; the settings borrow from it */
	struct retimer_settings settings;
};

enum phase {
	PHASE_CHECKING,
	PHASE_READING,
	PHASE_REWINDING,
	PHASE_MERGING,
	PHASE_DRAINING,
	PHASE_DONE,
};

struct iterator {
	bt_message_iterator *upstream;
	bt_message_array_const batch; /* the messages from `taken` to `count` are owned */
	uint64_t taken, count;
	enum phase phase;
	struct retimer *retimer;
	GQueue ready; /* messages, owned */
};

bt_component_class_initialize_method_status
retime_initialize(bt_self_component_filter *self,
		  G_GNUC_UNUSED bt_self_component_filter_configuration *configuration,
		  const bt_value *parameters, G_GNUC_UNUSED void *data)
{
	bt_self_component *component = bt_self_component_filter_as_self_component(self);
	struct filter filter = { .parameters = parameters,
				 .settings = { { { NULL, NO_VALUE, NO_VALUE } },
					       ORDERING_DEFAULT_MEMORY_BYTES } };
	const struct parameter table[] = {
		{ "memory", PARAMETER_COUNT, &filter.settings.memory_bytes },
		{ "communication", PARAMETER_GLOBS, &filter.settings.options.communication },
		SELECTION_PARAMETERS(filter.settings.options.selection),
		{ "verbose", PARAMETER_FLAG, &filter.settings.verbose },
		{ NULL },
	};
	g_autoptr(GError) error = NULL;
	if (!parameters_read(parameters, table, &error) ||
	    !selection_check(filter.settings.options.selection, &error)) {
		component_fail(component, error);
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	if (bt_self_component_filter_add_input_port(self, "in", NULL, &filter.port) ||
	    bt_self_component_filter_add_output_port(self, "out", NULL, NULL))
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	bt_value_get_ref(parameters);
	bt_self_component_set_data(component, g_memdup2(&filter, sizeof(filter)));
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

void retime_finalize(bt_self_component_filter *self)
{
	g_autofree struct filter *filter =
		bt_self_component_get_data(bt_self_component_filter_as_self_component(self));
	bt_value_put_ref(filter->parameters);
}

bt_message_iterator_class_initialize_method_status
retime_iterator_initialize(bt_self_message_iterator *self,
			   G_GNUC_UNUSED bt_self_message_iterator_configuration *configuration,
			   G_GNUC_UNUSED bt_self_component_port_output *port)
{
	const struct filter *filter =
		bt_self_component_get_data(bt_self_message_iterator_borrow_component(self));
	bt_message_iterator *upstream;
	if (bt_message_iterator_create_from_message_iterator(self, filter->port, &upstream))
		return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	struct iterator *iterator = g_new0(struct iterator, 1);
	iterator->upstream = upstream;
	iterator->retimer = retimer_new(self, &iterator->ready, &filter->settings);
	bt_self_message_iterator_set_data(self, iterator);
	return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

void retime_iterator_finalize(bt_self_message_iterator *self)
{
	struct iterator *iterator = bt_self_message_iterator_get_data(self);
	while (iterator->taken < iterator->count)
		bt_message_put_ref(iterator->batch[iterator->taken++]);
	while (iterator->ready.length > 0)
		bt_message_put_ref(g_queue_pop_head(&iterator->ready));
	retimer_free(iterator->retimer);
	bt_message_iterator_put_ref(iterator->upstream);
	g_free(iterator);
}

static next_status check_seekable(struct iterator *iterator, GError **error)
{
	bt_bool can_rewind;
	int status = bt_message_iterator_can_seek_beginning(iterator->upstream, &can_rewind);
	if (status)
		return status;
	iterator->phase = PHASE_READING;
	if (!can_rewind)
		FAIL(error, "re-timing reads its input twice, and this input cannot be read again, "
			    "as a live session or one cut by --begin or --end cannot; re-time the "
			    "whole trace once it is on disk");
	return NEXT_OK;
}

/* On NEXT_OK the batch has a message left. */
static next_status refill(struct iterator *iterator)
{
	if (iterator->taken < iterator->count)
		return NEXT_OK;
	uint64_t count;
	int status = bt_message_iterator_next(iterator->upstream, &iterator->batch, &count);
	iterator->taken = 0;
	iterator->count = status ? 0 : count;
	return status;
}

static next_status read_one(struct iterator *iterator, GError **error)
{
	next_status status = refill(iterator);
	if (status == NEXT_OK) {
		retimer_read(iterator->retimer, iterator->batch[iterator->taken], error);
		bt_message_put_ref(iterator->batch[iterator->taken++]);
	} else if (status == NEXT_END) {
		retimer_sort(iterator->retimer, error);
		iterator->phase = retimer_needs_second_pass(iterator->retimer) ? PHASE_REWINDING
									       : PHASE_DRAINING;
		return NEXT_OK;
	}
	return status;
}

static next_status rewind_input(struct iterator *iterator)
{
	int status = bt_message_iterator_seek_beginning(iterator->upstream);
	if (!status)
		iterator->phase = PHASE_MERGING;
	return status;
}

static next_status merge_one(struct iterator *iterator, GError **error)
{
	next_status status = refill(iterator);
	if (status == NEXT_END) {
		iterator->phase = PHASE_DRAINING;
		return NEXT_OK;
	}
	if (status == NEXT_OK &&
	    retimer_merge(iterator->retimer, iterator->batch[iterator->taken], error))
		bt_message_put_ref(iterator->batch[iterator->taken++]);
	return status;
}

/* Does one unit of work. A failure in this component sets `error`, whatever the status. */
static next_status advance(struct iterator *iterator, GError **error)
{
	switch (iterator->phase) {
	case PHASE_CHECKING:
		return check_seekable(iterator, error);
	case PHASE_READING:
		return read_one(iterator, error);
	case PHASE_REWINDING:
		return rewind_input(iterator);
	case PHASE_MERGING:
		return merge_one(iterator, error);
	case PHASE_DRAINING:
		if (retimer_merge(iterator->retimer, NULL, error))
			iterator->phase = PHASE_DONE;
		return NEXT_OK;
	default:
		return NEXT_END;
	}
}

next_status retime_iterator_next(bt_self_message_iterator *self, bt_message_array_const messages,
				 uint64_t capacity, uint64_t *count)
{
	struct iterator *iterator = bt_self_message_iterator_get_data(self);
	next_status status = NEXT_OK;
	g_autoptr(GError) error = NULL;
	while (status == NEXT_OK && !error && iterator->ready.length < capacity)
		status = bt_self_message_iterator_is_interrupted(self) ? NEXT_AGAIN
								       : advance(iterator, &error);
	if (error) {
		iterator_fail(self, error);
		return NEXT_ERROR;
	}
	if (status < 0 || iterator->ready.length == 0)
		return status;
	for (*count = 0; *count < capacity && iterator->ready.length > 0; ++*count)
		messages[*count] = g_queue_pop_head(&iterator->ready);
	return NEXT_OK;
}
