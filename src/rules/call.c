#include "postgres.h"

#include "journal/await.h"
#include "rules/call.h"
#include "rules/reclaim.h"

#define LEASE_ROOM_DETAIL "Keys and accept caches may use seven eighths of the limit."

/* Raise the error for a step that has found no room. */
void
call_refuse(const Call *call, Step reason)
{
	pg_atomic_fetch_add_u64(&store->refusals, 1);
	if (reason == STEP_NAMESPACE_FULL)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("namespace %s is full", bytes_quoted(bytes_of(call->ns_name))),
				errdetail("It uses " INT64_FORMAT " of " INT64_FORMAT " bytes. " LEASE_ROOM_DETAIL,
						  atomic_get(&call->ns->used_bytes), call->ns->def.max_memory),
				errhint("Raise its \"max_memory\" with tenure.alter_namespace()."));
	if (reason == STEP_STORE_FULL)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("the pg_tenure store is full"),
				errdetail("It uses " INT64_FORMAT " of " INT64_FORMAT " bytes. " LEASE_ROOM_DETAIL,
						  atomic_get(&store->used_bytes), atomic_get(&store->max_bytes)),
				errhint("Raise \"tenure.max_memory\"."));
	ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("the system has no more shared memory for the pg_tenure store"),
			errdetail("The store has " INT64_FORMAT " bytes.",
					  atomic_get(&store->pool.pages) * PAGE_BYTES),
			errhint("Enlarge /dev/shm (a container's --shm-size) to fit \"tenure.max_memory\"."));
}

/* Free some memory, and return false if that was all there is to free. */
static bool
make_room(Step reason, Moment due_by)
{
	int64 removed = 0;
	bool more = false;

	for (int i = 0; i < PARTITIONS; i++)
		more |= reclaim_slice(&store->partitions[i], due_by, &removed);
	if (more || removed > 0 || sweep_if_wanted() > 0)
		return true;

	/* Queued records take pages too. A commit frees them just after it is acknowledged. */
	for (int i = 0; i < 2 && reason == STEP_NO_PAGES; i++)
		journal_await(journal_open_epoch());
	return false;
}

/* Wait before adding to a long queue, so that a stuck journal takes only so much memory. */
static void
keep_pace(const Call *call, PartitionSet set)
{
	bool backed_up = false;

	while (set != 0)
		backed_up |= journal_is_backed_up(partition_pop(&set), call->ns);
	if (unlikely(backed_up))
		journal_await(journal_open_epoch());
}

/* Run a step. If it lacks room even after everything expired is reclaimed, raise an error. */
void
call_run(Call *call, PartitionSet set, LWLockMode mode, StepFunction function, void *state)
{
	bool may_find_room = true;
	Moment due_by = 0;
	Step step;

	if (mode == LW_EXCLUSIVE && call->ns != NULL)
		keep_pace(call, set);
	while (unlikely((step = step_run(call, set, mode, function, state)) != STEP_DONE))
	{
		if (!may_find_room)
			call_refuse(call, step);
		due_by = due_by != 0 ? due_by : call->now;
		may_find_room = make_room(step, due_by);
	}
}

/* Wait for the commit that the answer depends on, and return whether that took a wait. */
bool
call_finish(Call *call)
{
	if (likely(journal_has_committed(call->needs)))
		return false;
	journal_await(call->needs);
	return true;
}
