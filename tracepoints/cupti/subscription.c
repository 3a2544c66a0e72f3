#include "tracepoints/cupti/subscription.h"

#include <pthread.h>
#include <string.h>

#include "tracepoints/cupti/grace.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_SubscriberHandle subscriber;
static unsigned holders;
static bool kept;
static bool enabled_resources[CUPTI_CBID_RESOURCE_SIZE];
static Listener *_Atomic listeners[CUPTI_CB_DOMAIN_SIZE];

static void CUPTIAPI on_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
				 const void *data)
{
	(void)user;
	if (domain < CUPTI_CB_DOMAIN_SIZE && listeners[domain])
		listeners[domain](id, data);
}

static CUptiResult take(void)
{
	pthread_mutex_lock(&lock);
	CUptiResult result =
		holders || kept ? CUPTI_SUCCESS : cupti.Subscribe(&subscriber, on_callback, NULL);
	holders += result == CUPTI_SUCCESS;
	pthread_mutex_unlock(&lock);
	return result;
}

bool subscription_take(void)
{
	return take() == CUPTI_SUCCESS;
}

/* Needs the lock. */
static void enable_callback(bool on, CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
		if (enabled_resources[id] == on)
			return;
		enabled_resources[id] = on;
	}
	cupti.EnableCallback(on, subscriber, domain, id);
}

/*
 * As a tool subscribes, CUPTI lets the hooks read the freed table of the last one's callbacks for a
 * moment. A thread may then walk the list of subscribers, which unsubscribing frees. So may any
 * thread that makes a graph's node, for as long as that callback is enabled.
 */
static void unsubscribe(void)
{
	for (CUpti_CallbackId id = 0; id < CUPTI_CBID_RESOURCE_SIZE; id++)
		enable_callback(false, CUPTI_CB_DOMAIN_RESOURCE, id);
	grace_await_briefly();
	cupti.Unsubscribe(subscriber);
}

void subscription_release(void)
{
	pthread_mutex_lock(&lock);
	if (--holders == 0 && !kept)
		unsubscribe();
	pthread_mutex_unlock(&lock);
}

void subscription_keep(bool keep)
{
	pthread_mutex_lock(&lock);
	if (kept && !keep && !holders)
		unsubscribe();
	kept = keep;
	pthread_mutex_unlock(&lock);
}

void subscription_finalize(void)
{
	pthread_mutex_lock(&lock);
	cupti.Finalize();
	holders = 0;
	kept = false;
	memset(enabled_resources, 0, sizeof enabled_resources);
	pthread_mutex_unlock(&lock);
}

bool subscription_is_taken(void)
{
	CUptiResult result = take();
	if (result == CUPTI_SUCCESS)
		subscription_release();
	return result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

static void set_callback(bool on, CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	pthread_mutex_lock(&lock);
	enable_callback(on, domain, id);
	pthread_mutex_unlock(&lock);
}

void subscription_listen(CUpti_CallbackDomain domain, CUpti_CallbackId id, Listener *listener)
{
	listeners[domain] = listener;
	set_callback(true, domain, id);
}

void subscription_ignore(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	set_callback(false, domain, id);
}
