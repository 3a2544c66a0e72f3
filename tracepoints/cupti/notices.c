#include "tracepoints/cupti/notices.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "tracepoints/preload/standard_error.h"
#include "tracepoints/process/fork_gate.h"
#include "tracepoints/providers/gpu_provider.h"

#define MAX_NOTICES 16
#define NOTICE_BYTES 512

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct notice {
	const char *format;
	uint8_t kind;
	bool current;
	char text[NOTICE_BYTES];
} notices[MAX_NOTICES];
static int notice_count;

/* A closed pipe must not kill a program that would itself have written nothing to it. */
static void print_warning(const char *text)
{
	sigset_t broken_pipe, saved;
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, &saved);
	if (dprintf(STDERR_FILENO, "cutide: warning: %s\n", text) < 0)
		sigtimedwait(&broken_pipe, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

void notices_write(bool warn, enum notice_kind kind, const char *format, ...)
{
	pthread_mutex_lock(&lock);
	int i = 0;
	while (i < notice_count && notices[i].format != format)
		i++;
	if (i < MAX_NOTICES && !notices[i].current) {
		struct notice *notice = &notices[i];
		warn = warn && i == notice_count;
		notice_count += i == notice_count;
		notice->current = true;
		notice->format = format;
		notice->kind = (uint8_t)kind;
		va_list arguments;
		va_start(arguments, format);
		vsnprintf(notice->text, sizeof notice->text, format, arguments);
		va_end(arguments);
		EMIT(cutide, notice, .kind = notice->kind, .text = notice->text);
		if (warn && cutide_standard_error_is_unchanged())
			print_warning(notice->text);
	}
	pthread_mutex_unlock(&lock);
}

void notices_repeat(void)
{
	pthread_mutex_lock(&lock);
	for (int i = 0; i < notice_count; i++)
		if (notices[i].current)
			EMIT(cutide, notice, .kind = notices[i].kind, .text = notices[i].text);
	pthread_mutex_unlock(&lock);
}

void notices_expire(void)
{
	pthread_mutex_lock(&lock);
	for (int i = 0; i < notice_count; i++)
		notices[i].current = false;
	pthread_mutex_unlock(&lock);
}
