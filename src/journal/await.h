/*
 * Waiting for the worker.
 */
#ifndef TENURE_AWAIT_H
#define TENURE_AWAIT_H

#include "journal/launch.h"

/* The commit that ends the loading of a store. */
#define LOAD_EPOCH 1

extern void journal_hurry(Epoch epoch);
extern void journal_await(Epoch epoch);
extern void journal_await_worker(void);
extern void journal_wake_callers(void);

static inline bool
journal_has_committed(Epoch epoch)
{
	return pg_atomic_read_u64(&store->journal.committed_epoch) >= epoch;
}

#endif
