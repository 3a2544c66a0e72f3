/* The Babeltrace2 plugins that we can use: our own, then those that `babeltrace2` would find. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_component_descriptor_set, bt_component_descriptor_set_put_ref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_graph, bt_graph_put_ref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_query_executor, bt_query_executor_put_ref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_value, bt_value_put_ref)

/* An array of references to `const bt_plugin`, one for each name. The caller owns it. */
GPtrArray *plugins_load(GError **error);

/* The result is borrowed. */
const bt_plugin *plugins_find(const GPtrArray *plugins, const char *name, GError **error);
