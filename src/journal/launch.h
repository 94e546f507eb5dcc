/*
 * Starting the worker, and learning of its failures.
 */
#ifndef TENURE_LAUNCH_H
#define TENURE_LAUNCH_H

#include "store/store.h"

extern bool launch_worker(int64 not_within);
extern int launch_worker_pid(void);
extern char *launch_last_error(int *code);
extern void launch_publish_error(int code, const char *message);

static inline bool
worker_is_running(void)
{
	return atomic_get(&store->worker.proc) != 0;
}

/* Start the worker for the sake of cleanup, if it is missing and a slot is free. */
static inline void
launch_if_missing(void)
{
	if (unlikely(!worker_is_running()))
		(void) launch_worker(USECS_PER_SEC);
}

#endif
