#include "plugin/babeltrace2/module/sqlite_sink.h"

#include "analysis/base/error.h"
#include "analysis/base/output.h"
#include "analysis/export/export.h"
#include "plugin/babeltrace2/component.h"
#include "plugin/babeltrace2/report_sink.h"

static bool read_settings(struct report_settings *settings, const bt_value *parameters,
			  GError **error)
{
	static const struct format format = { "sqlite", .store = export_write };
	*settings = (struct report_settings){
		.format = &format,
		.options.selection = { NULL, NO_VALUE, NO_VALUE },
		.memory_bytes = ORDERING_DEFAULT_MEMORY_BYTES,
	};
	const struct parameter table[] = {
		{ "output", PARAMETER_TEXT, &settings->output },
		{ "communication", PARAMETER_GLOBS, &settings->options.communication },
		{ "memory", PARAMETER_COUNT, &settings->memory_bytes },
		{ NULL },
	};
	if (!parameters_read(parameters, table, error))
		return false;
	if (!settings->output)
		return FAIL_USAGE(error, "name the file to write, with the parameter `output`");
	return output_check_new(settings->output, error);
}

bt_component_class_initialize_method_status
sqlite_initialize(bt_self_component_sink *self, bt_self_component_sink_configuration *configuration,
		  const bt_value *parameters, void *data)
{
	(void)configuration, (void)data;
	return report_sink_open(self, parameters, read_settings, NULL);
}
