#include "plugin/cli/live/view_session.h"

#include "plugin/cli/session/control.h"
#include "plugin/cli/session/session.h"

#define LIVE_PERIOD_US 100000
/* A relay daemon passes on only what it has written to disk, so it gets a ring of files there. */
#define FILES_PER_CPU 8
#define FILE_BYTES (UINT64_C(4) << 20)

static bool create(const char *name, const char *url, GError **error)
{
	struct lttng_session_descriptor *descriptor =
		lttng_session_descriptor_live_network_create(name, url, NULL, LIVE_PERIOD_US);
	enum lttng_error_code code =
		descriptor ? lttng_create_session_ext(descriptor) : LTTNG_ERR_NOMEM;
	lttng_session_descriptor_destroy(descriptor);
	return control_check(control_result(code), "create a live session", error);
}

static int add_channel(Handle *handle, struct buffer_plan buffers)
{
	struct lttng_channel *channel = lttng_channel_create(&handle->domain);
	if (!channel)
		return -LTTNG_ERR_NOMEM;
	g_strlcpy(channel->name, CHANNEL_NAME, sizeof(channel->name));
	channel->attr.overwrite = false;
	channel->attr.num_subbuf = buffers.subbuffers;
	channel->attr.subbuf_size = buffers.subbuffer_bytes;
	channel->attr.tracefile_count = FILES_PER_CPU;
	channel->attr.tracefile_size = MAX(FILE_BYTES, buffers.subbuffer_bytes);
	int result = lttng_enable_channel(handle, channel);
	lttng_channel_destroy(channel);
	return result;
}

static int admit_none(const char *name)
{
	struct lttng_process_attr_tracker_handle *tracker = NULL;
	int result = control_result(lttng_session_get_tracker_handle(
		name, LTTNG_DOMAIN_UST, LTTNG_PROCESS_ATTR_VIRTUAL_PROCESS_ID, &tracker));
	if (result == 0 && lttng_process_attr_tracker_handle_set_tracking_policy(
				   tracker, LTTNG_TRACKING_POLICY_INCLUDE_SET) < 0)
		result = -LTTNG_ERR_UNK;
	lttng_process_attr_tracker_handle_destroy(tracker);
	return result;
}

bool view_session_create(const char *name, const char *url, const struct channel_options *channel,
			 bool admits, GError **error)
{
	struct lttng_domain domain = control_domain(false);
	g_autoptr(Handle) handle = lttng_create_handle(name, &domain);
	return create(name, url, error) &&
	       control_check(handle ? add_channel(handle, channel->buffers) : -LTTNG_ERR_NOMEM,
			     "make the channel", error) &&
	       channel_enable_for_view(name, channel, error) &&
	       (!admits || control_check(admit_none(name), "choose the processes", error)) &&
	       session_start(name, error);
}
