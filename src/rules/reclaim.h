/*
 * Freeing the memory of entries that are gone. No partition may be locked.
 *
 * Expired entries are found by their deadlines. What a reset has dropped, and keys whose lease has
 * ended early, are found by a sweep, which scans the store.
 */
#ifndef TENURE_RECLAIM_H
#define TENURE_RECLAIM_H

#include "rules/scan.h"

typedef struct Sweep
{
	Scan scan;
	int64 request; /* the value of sweeps_wanted that it serves */
	int64 removed;
} Sweep;

extern bool reclaim_slice(Partition *partition, Moment due_by, int64 *removed);
extern void reclaim_mark_served(Partition *partition, Moment turn);
extern Moment reclaim_last_turn(const Partition *partition, Moment now);
extern int64 reclaim_everything(void);

extern void sweep_begin(Sweep *sweep);
extern bool sweep_slice(Sweep *sweep);
extern int64 sweep_if_wanted(void);

static inline bool
sweep_is_wanted(void)
{
	return atomic_get(&store->sweeps_wanted) > atomic_get(&store->sweeps_done);
}

#endif
