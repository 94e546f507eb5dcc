/*
 * Queueing records for the worker, and knowing which commit an answer depends on.
 * The partition must be locked, exclusively for changes.
 */
#ifndef TENURE_APPEND_H
#define TENURE_APPEND_H

#include "journal/record.h"
#include "store/entry.h"
#include "store/queue.h"

/* A caller that finds this much queued in its partition waits for the worker first. */
#define MAX_BACKLOG_BYTES 1048576

extern Queue *journal_begin(Partition *partition, RecordType type, int slot, Bytes key,
							size_t body_len);
extern Epoch journal_open_epoch(void);
extern Epoch journal_mark_changed(const EntryName *name);

static inline int64
record_bytes(int key_len, size_t body_len)
{
	return (int64) (sizeof(RecordHeader) + key_len + body_len);
}

static inline Epoch *
journal_change_slot(const EntryName *name)
{
	return &name->partition->changed_in[(name->hash >> 32) % CHANGE_SLOTS];
}

/* Tell whether a namespace's changes would add to a long queue. As a hint, this needs no lock. */
static inline bool
journal_is_backed_up(const Partition *partition, const Namespace *ns)
{
	return (ns->def.durable && partition->records.bytes > MAX_BACKLOG_BYTES) ||
		   (NameStr(ns->def.notify)[0] != '\0' && partition->events.bytes > MAX_BACKLOG_BYTES);
}

#endif
