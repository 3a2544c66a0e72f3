/* Registers every component class of the plugin. */
#include <babeltrace2/babeltrace.h>

#include "plugin/babeltrace2/component.h"
#include "plugin/babeltrace2/import/source.h"
#include "plugin/babeltrace2/module/sqlite_sink.h"
#include "plugin/babeltrace2/report_settings.h"
#include "plugin/babeltrace2/report_sink.h"
#include "plugin/babeltrace2/retime/components.h"

BT_PLUGIN_MODULE();

BT_PLUGIN(cutide);
BT_PLUGIN_DESCRIPTION("Where a CUDA program's time and bytes went");
BT_PLUGIN_AUTHOR("The cutide authors");
BT_PLUGIN_LICENSE("MIT");

#define IMPORTER(format, description)                                                            \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS(format, import_iterator_next);                          \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_DESCRIPTION(format, description);                       \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_HELP(format, "Parameter: inputs=[\"FILE\", ...]");      \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(format,               \
									   source_mip_versions); \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_INITIALIZE_METHOD(format, format##_initialize);         \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_FINALIZE_METHOD(format, import_finalize);               \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_QUERY_METHOD(format, format##_query);                   \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD(               \
		format, import_iterator_initialize);                                             \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_FINALIZE_METHOD(                 \
		format, import_iterator_finalize);                                               \
	BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHODS(          \
		format, import_iterator_seek_beginning, NULL)

IMPORTER(kineto, "Read traces of the PyTorch profiler (JSON, plain or gzip)");
IMPORTER(nsys, "Read SQLite exports of Nsight Systems");

BT_PLUGIN_SINK_COMPONENT_CLASS(report, report_consume);
BT_PLUGIN_SINK_COMPONENT_CLASS_DESCRIPTION(report, "Report a CUDA program's overlap and bandwidth");
BT_PLUGIN_SINK_COMPONENT_CLASS_HELP(report, REPORT_HELP);
BT_PLUGIN_SINK_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(report, sink_mip_versions);
BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD(report, report_initialize);
BT_PLUGIN_SINK_COMPONENT_CLASS_INPUT_PORT_CONNECTED_METHOD(report, report_port_connected);
BT_PLUGIN_SINK_COMPONENT_CLASS_GRAPH_IS_CONFIGURED_METHOD(report, report_graph_is_configured);
BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD(report, report_finalize);

BT_PLUGIN_SINK_COMPONENT_CLASS(sqlite, report_consume);
BT_PLUGIN_SINK_COMPONENT_CLASS_DESCRIPTION(sqlite, "Write every record to an SQLite file");
BT_PLUGIN_SINK_COMPONENT_CLASS_HELP(
	sqlite, "Parameters: output=\"FILE\", memory=BYTES, communication=[\"GLOB\"]");
BT_PLUGIN_SINK_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(sqlite, sink_mip_versions);
BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD(sqlite, sqlite_initialize);
BT_PLUGIN_SINK_COMPONENT_CLASS_INPUT_PORT_CONNECTED_METHOD(sqlite, report_port_connected);
BT_PLUGIN_SINK_COMPONENT_CLASS_GRAPH_IS_CONFIGURED_METHOD(sqlite, report_graph_is_configured);
BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD(sqlite, report_finalize);

BT_PLUGIN_FILTER_COMPONENT_CLASS(retime, retime_iterator_next);
BT_PLUGIN_FILTER_COMPONENT_CLASS_DESCRIPTION(retime, "Put cutide's events at their true times");
BT_PLUGIN_FILTER_COMPONENT_CLASS_HELP(
	retime,
	"Parameters: memory=BYTES, communication=[\"GLOB\"], range=\"NAME\", from=\"TIME\", "
	"to=\"TIME\", verbose=yes");
#if BUILD_MIP_VERSION > 0
BT_PLUGIN_FILTER_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(retime, filter_mip_versions);
#endif
BT_PLUGIN_FILTER_COMPONENT_CLASS_INITIALIZE_METHOD(retime, retime_initialize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_FINALIZE_METHOD(retime, retime_finalize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD(
	retime, retime_iterator_initialize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_FINALIZE_METHOD(retime,
									retime_iterator_finalize);

BT_PLUGIN_SINK_COMPONENT_CLASS(perfetto, perfetto_consume);
BT_PLUGIN_SINK_COMPONENT_CLASS_DESCRIPTION(perfetto, "Write a trace for Perfetto");
BT_PLUGIN_SINK_COMPONENT_CLASS_HELP(
	perfetto, "Parameters: output=\"FILE\", memory=BYTES, communication=[\"GLOB\"], "
		  "range=\"NAME\", from=\"TIME\", to=\"TIME\"");
BT_PLUGIN_SINK_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(perfetto, sink_mip_versions);
BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD(perfetto, perfetto_initialize);
BT_PLUGIN_SINK_COMPONENT_CLASS_GRAPH_IS_CONFIGURED_METHOD(perfetto, perfetto_configured);
BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD(perfetto, perfetto_finalize);
