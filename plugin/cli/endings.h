#pragma once

#include <signal.h>

/* The signals that are sent to end a process, and for which temporary files must be removed. */
#define ENDING_SIGNALS SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGXCPU, SIGUSR1, SIGUSR2
