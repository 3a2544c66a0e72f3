/* Registers every component class of the plugin. */
#include <babeltrace2/babeltrace.h>

BT_PLUGIN_MODULE();

BT_PLUGIN(cutide);
BT_PLUGIN_DESCRIPTION("Where a CUDA program's time and bytes went");
BT_PLUGIN_AUTHOR("The cutide authors");
BT_PLUGIN_LICENSE("MIT");
