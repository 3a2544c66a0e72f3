#include "plugin/cli/read/rings.h"

#include <string.h>

struct ring {
	const char *port; /* "TRACE | CHANNEL | CPU" */
	int64_t begin_ns;
};

static const bt_value *entry(const bt_value *map, const char *key)
{
	return map && bt_value_is_map(map) ? bt_value_map_borrow_entry_value_const(map, key) : NULL;
}

/* The names are borrowed from `traces`. */
static GArray *list_rings(const bt_value *traces)
{
	GArray *rings = g_array_new(false, false, sizeof(struct ring));
	const bt_value *streams =
		traces && bt_value_array_get_length(traces) > 0
			? entry(bt_value_array_borrow_element_by_index_const(traces, 0),
				"stream-infos")
			: NULL;
	for (uint64_t i = 0; streams && i < bt_value_array_get_length(streams); i++) {
		const bt_value *stream = bt_value_array_borrow_element_by_index_const(streams, i);
		const bt_value *port = entry(stream, "port-name");
		const bt_value *begin = entry(entry(stream, "range-ns"), "begin");
		if (!port || !begin)
			continue;
		struct ring ring = { bt_value_string_get(port),
				     bt_value_integer_signed_get(begin) };
		g_array_append_val(rings, ring);
	}
	return rings;
}

static bool share_channel(const struct ring *a, const struct ring *b)
{
	const char *bar = strrchr(a->port, '|');
	return bar && strncmp(a->port, b->port, (size_t)(bar - a->port)) == 0;
}

bt_value *rings_common_begins(const struct source *source)
{
	g_autoptr(bt_value) params = source_params(source);
	g_autoptr(bt_query_executor) query = bt_query_executor_create(
		bt_component_class_source_as_component_class_const(source->reader),
		"babeltrace.trace-infos", params);
	const bt_value *traces = NULL;
	/* What makes this fail also stops the graph, which says why. */
	bt_query_executor_query(query, &traces);
	bt_current_thread_clear_error();

	g_autoptr(GArray) rings = list_rings(traces);
	bt_value *begins = bt_value_map_create();
	for (guint i = 0; i < rings->len; i++) {
		const struct ring *ring = &g_array_index(rings, struct ring, i);
		int64_t latest_ns = ring->begin_ns;
		for (guint j = 0; j < rings->len; j++) {
			const struct ring *other = &g_array_index(rings, struct ring, j);
			if (share_channel(ring, other))
				latest_ns = MAX(latest_ns, other->begin_ns);
		}
		if (latest_ns > MAX(ring->begin_ns, 0))
			bt_value_map_insert_signed_integer_entry(begins, ring->port, latest_ns);
	}
	bt_value_put_ref(traces);
	return begins;
}
