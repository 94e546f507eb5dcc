/*
 * Running a step: a short piece of work under partition locks.
 *
 * A step first reserves all the room that its change needs. If it cannot, it returns why with
 * nothing changed, and is run again once there is room. Once it starts to change things it neither
 * waits nor raises an error.
 */
#ifndef TENURE_STEP_H
#define TENURE_STEP_H

#include "journal/append.h"

/* The most entries that one step of a long job visits, and how long it may take. */
#define SLICE_ENTRIES 256
#define SLICE_USECS 150

/* One SQL call, or one job of the worker. */
typedef struct Call
{
	Namespace *ns; /* NULL if it spans namespaces */
	uint32 ns_id;
	const char *ns_name;
	int64 max_ttl;
	Moment now;	 /* read with the locks held */
	Epoch needs; /* the commit that its answer depends on */
} Call;

typedef Step (*StepFunction)(Call *call, void *state);

/* What a change needs. */
typedef struct Room
{
	const Shape *shape; /* of a new entry, or NULL */
	int64 growth;		/* to claim against the limits */
	int64 record_bytes;
	int64 event_bytes;
} Room;

/* What changes to many keys in one step need at most. */
typedef struct BatchRoom
{
	int count;
	PartitionSet partitions;
	uint64 size_classes;
	int64 bytes;
	int64 growth;
} BatchRoom;

extern Step step_run(Call *call, PartitionSet set, LWLockMode mode, StepFunction function,
					 void *state);
extern Step room_reserve(Partition *partition, Namespace *ns, const Room *room);
extern void batch_room_add(BatchRoom *batch, const EntryName *name, const Room *room);
extern uint32 batch_room_pages(const BatchRoom *batch);
extern Step batch_room_reserve(const BatchRoom *batch, Namespace *ns, Kind kind);

static inline void
call_needs(Call *call, Epoch epoch)
{
	call->needs = Max(call->needs, epoch);
}

/* Make the answer wait for any uncommitted change to a name. */
static inline void
call_depends_on(Call *call, const EntryName *name)
{
	if (name_namespace(name)->def.durable)
		call_needs(call, *journal_change_slot(name));
}

static inline EntryName
call_name(const Call *call, Kind kind, Bytes key)
{
	return name_of(namespace_slot(call->ns), kind, key);
}

#endif
