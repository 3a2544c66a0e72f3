#include "plugin/cli/record/delivery.h"

#include <inttypes.h>

#include "plugin/cli/base/say.h"
#include "plugin/cli/session/control.h"
#include "plugin/cli/session/notifications.h"
#include "plugin/cli/session/processes.h"
#include "plugin/cli/session/request.h"

#define TIMEOUT_S 3
/* A watermark stands still between the windows of a duty cycle, so such a process gets less. */
#define DUTY_CYCLE_TIMEOUT_US 500000
#define POLL_US 10000
#define MAX_DELAYS 64

typedef struct lttng_notification_channel Notifications;
typedef struct lttng_trigger Trigger;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notifications, lttng_notification_channel_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trigger, lttng_trigger_destroy)

/* A trigger that sends us the pid, in its own namespace, of each process whose watermark passes. */
static Trigger *watermark_trigger(int64_t time_ns)
{
	g_autofree char *filter = g_strdup_printf("time_ns >= %" PRId64, time_ns);
	struct lttng_event_rule *rule = lttng_event_rule_user_tracepoint_create();
	lttng_event_rule_user_tracepoint_set_name_pattern(rule, "cutide:watermark");
	lttng_event_rule_user_tracepoint_set_filter(rule, filter);
	struct lttng_condition *condition = lttng_condition_event_rule_matches_create(rule);
	lttng_condition_event_rule_matches_append_capture_descriptor(
		condition, lttng_event_expr_channel_context_field_create("vpid"));
	struct lttng_action *action = lttng_action_notify_create();

	Trigger *trigger = lttng_trigger_create(condition, action);
	lttng_action_destroy(action);
	lttng_condition_destroy(condition);
	lttng_event_rule_destroy(rule);
	return trigger;
}

/* The pid in the next notification; 0 if none is pending. */
static int64_t next_pid(Notifications *channel)
{
	bool pending = false;
	struct lttng_notification *notification = NULL;
	lttng_notification_channel_has_pending_notification(channel, &pending);
	if (pending)
		lttng_notification_channel_get_next_notification(channel, &notification);
	if (!notification)
		return 0;

	const struct lttng_event_field_value *values = NULL, *value = NULL;
	lttng_evaluation_event_rule_matches_get_captured_values(
		lttng_notification_get_evaluation(notification), &values);
	lttng_event_field_value_array_get_element_at_index(values, 0, &value);
	int64_t pid = 0;
	uint64_t unsigned_pid = 0;
	lttng_event_field_value_signed_int_get_value(value, &pid);
	lttng_event_field_value_unsigned_int_get_value(value, &unsigned_pid);
	lttng_notification_destroy(notification);
	return pid ? pid : (int64_t)unsigned_pid;
}

static gboolean need_not_wait(G_GNUC_UNUSED void *own, void *pid, void *since_us)
{
	g_auto(GStrv) environment = process_environment(GPOINTER_TO_INT(pid));
	const char *cycle = g_environ_getenv(environment, "CUTIDE_DUTY_CYCLE");
	return !process_is_alive(GPOINTER_TO_INT(pid)) ||
	       (cycle && *cycle &&
		g_get_monotonic_time() - *(gint64 *)since_us > DUTY_CYCLE_TIMEOUT_US);
}

/* Those that had not delivered in time: a pid in its own namespace, and in ours. */
struct delays {
	unsigned count;
	pid_t own[MAX_DELAYS], ours[MAX_DELAYS];
};

static void add_delay(void *own, void *pid, void *data)
{
	struct delays *delays = data;
	if (delays->count == MAX_DELAYS)
		return;
	delays->own[delays->count] = GPOINTER_TO_INT(own);
	delays->ours[delays->count++] = GPOINTER_TO_INT(pid);
}

static bool await_watermarks(const void *data, void *delays, G_GNUC_UNUSED GError **error)
{
	GHashTable *awaited = (GHashTable *)data;
	/* GLib's monotonic clock is LTTng's. */
	gint64 now_us = g_get_monotonic_time();
	g_autoptr(Trigger) trigger = watermark_trigger(now_us * 1000);
	g_autoptr(Notifications) channel = notifications_open();
	bool listening = channel && trigger &&
			 lttng_notification_channel_subscribe(
				 channel, lttng_trigger_get_const_condition(trigger)) ==
				 LTTNG_NOTIFICATION_CHANNEL_STATUS_OK &&
			 lttng_register_trigger_with_automatic_name(trigger) == LTTNG_OK;

	gint64 deadline_us = g_get_monotonic_time() + (gint64)TIMEOUT_S * G_USEC_PER_SEC;
	while (g_hash_table_size(awaited) > 0 && g_get_monotonic_time() < deadline_us) {
		int64_t pid = listening ? next_pid(channel) : 0;
		g_hash_table_remove(awaited, GINT_TO_POINTER(pid));
		if (!pid) {
			g_hash_table_foreach_remove(awaited, need_not_wait, &now_us);
			g_usleep(POLL_US);
		}
	}
	if (listening) {
		lttng_unregister_trigger(trigger);
		g_hash_table_foreach(awaited, add_delay, delays);
	}
	return true;
}

static struct delays await_delivery(GHashTable *pids)
{
	g_autoptr(GHashTable) awaited = processes_with_bridge(pids);
	struct delays delays = { 0 };
	if (g_hash_table_size(awaited) > 0)
		request_make((struct request){ await_watermarks, awaited, &delays, sizeof(delays) },
			     NULL);
	return delays;
}

/* A watermark moves only while tracing is on. */
void delivery_await_start(GHashTable *pids)
{
	await_delivery(pids);
}

void delivery_await(struct recording *recording, GHashTable *pids)
{
	if (!session_exists(recording->name))
		return;
	struct delays delays = await_delivery(pids);
	for (unsigned i = 0; i < delays.count; i++) {
		say("process %d had not delivered its latest records after %d s, as when a "
		    "kernel that still runs holds them back or keeps tracing from starting, so the "
		    "trace is incomplete",
		    delays.ours[i], TIMEOUT_S);
		notes_add(recording->notes, NOTICE_INCOMPLETE, delays.own[i],
			  "Its latest records had not come when the recording ended, as happens "
			  "behind a running kernel or while the process is stopped.");
	}
}
