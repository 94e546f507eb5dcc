/*
 * Queues of callers that wait for a key.
 *
 * A waiter is an entry beside the key's holders, with a ticket from one counter. The lowest ticket
 * is served first on every key, so callers that wait for several keys cannot deadlock. A waiter
 * past its deadline is ignored, so a stalled one holds up the queue no longer than it meant to
 * wait.
 *
 * A drainer is a waiter with no ticket. It waits for the key's pins to go, and keeps new ones out.
 *
 * The partition must be locked exclusively, except where noted.
 */
#ifndef TENURE_WAITER_H
#define TENURE_WAITER_H

#include "rules/step.h"

#define DRAINER_TICKET 0

typedef struct __attribute__((packed)) Waiter
{
	int64 ticket;
	Moment since;
	Moment wakes_at; /* by itself */
	int32 proc_number;
	int32 pid;
	uint16 owner_len;
	bool shared;
	char owner[FLEXIBLE_ARRAY_MEMBER];
} Waiter;

extern Shape waiter_shape(const EntryName *name, Bytes owner);
extern Waiter *waiter_join(const EntryName *name, int64 ticket, Bytes owner, Moment now,
						   Moment deadline);
extern void waiter_leave(const EntryName *name, Moment busy_until);
extern void waiter_abandon(const EntryName *name);
extern void waiter_wake(const EntryName *name, Moment by);
extern bool waiter_is_draining(const EntryName *name);
extern void waiter_sleep(Moment until);

static inline Waiter *
waiter_of(Entry *entry)
{
	return entry_body(entry);
}

static inline bool
partition_has_waiters(const Partition *partition)
{
	return partition->entries[KIND_WAITER] > 0;
}

#endif
