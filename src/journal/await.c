/*
 * A caller that waits also looks after the worker: it replaces a missing one, reports a failing
 * one, and gives way if the worker is waiting for the caller.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"

#include "journal/await.h"
#include "store/partition.h"

#define CHECK_EVERY_MS 200

/* A worker that has exited keeps its slot until the postmaster has noticed. */
#define SLOT_RETRIES 20
#define SLOT_RETRY_MS 10

/* The postmaster tells nobody when it cannot fork. */
#define START_TIMEOUT (60 * USECS_PER_SEC)

typedef struct Wait
{
	Epoch epoch; /* 0 to wait only for the worker to run */
	int64 failures;
	int slot_retries;
	int64 missing_since;
} Wait;

/* Ask for a commit, and return the worker's PGPROC number if it has to be woken for that. */
static int
ask_for(Epoch epoch)
{
	if (!atomic_raise(&store->journal.wanted_epoch, epoch))
		return -1;
	return (int) atomic_get(&store->worker.proc) - 1;
}

/* Ask for a commit without waiting for it. A partition must be locked. */
void
journal_hurry(Epoch epoch)
{
	int worker = ask_for(epoch);

	if (worker >= 0)
		wake_after_unlock(worker);
}

/* Raise an error if the worker waits for this session's locks, directly or behind others. */
static void
check_for_deadlock(void)
{
	List *blocked = list_make1_int(launch_worker_pid());

	for (int i = 0; i < list_length(blocked) && linitial_int(blocked) != 0; i++)
	{
		Datum pid = Int32GetDatum(list_nth_int(blocked, i));
		ArrayType *blockers = DatumGetArrayTypeP(DirectFunctionCall1(pg_blocking_pids, pid));

		for (int j = 0; j < ArrayGetNItems(ARR_NDIM(blockers), ARR_DIMS(blockers)); j++)
			blocked = list_append_unique_int(blocked, ((int32 *) ARR_DATA_PTR(blockers))[j]);
		pfree(blockers);
	}
	if (list_member_int(blocked, MyProcPid))
		ereport(ERROR, errcode(ERRCODE_T_R_DEADLOCK_DETECTED),
				errmsg("the pg_tenure worker is waiting for a lock that this transaction holds"),
				errhint("End the transaction first."));
	list_free(blocked);
}

static void
raise_worker_error(void)
{
	int code;
	char *message = launch_last_error(&code);

	ereport(ERROR, errcode(code), errmsg("the pg_tenure worker failed: %s", message),
			errhint("The server log has the details. The next call tries again."));
}

/* Start a worker, and return how long to sleep before looking again. */
static long
replace_worker(Wait *wait)
{
	int64 now = system_clock(CLOCK_MONOTONIC);

	if (wait->missing_since == 0)
		wait->missing_since = now;
	if (now - wait->missing_since > START_TIMEOUT)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
				errmsg("the pg_tenure worker did not start"),
				errhint("The server log has the details."));
	if (launch_worker(USECS_PER_SEC))
		return CHECK_EVERY_MS;
	if (++wait->slot_retries > SLOT_RETRIES)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("no background worker slot is free for pg_tenure"),
				errdetail("Each database in which pg_tenure is in use needs one."),
				errhint("Raise \"max_worker_processes\"."));
	return SLOT_RETRY_MS;
}

static bool
is_over(const Wait *wait)
{
	return wait->epoch != 0 ? journal_has_committed(wait->epoch) : worker_is_running();
}

static void
sleep_until_over(Wait *wait)
{
	static uint32 wait_event;
	ConditionVariable *committed = &store->journal.committed[wait->epoch % 2];

	if (wait_event == 0)
		wait_event = named_wait_event("TenureJournal");
	ConditionVariablePrepareToSleep(committed);
	while (!is_over(wait))
	{
		long timeout = CHECK_EVERY_MS;

		if (store->retired)
			store_raise_retired();
		if (atomic_get(&store->worker.failures) != wait->failures)
			raise_worker_error();
		if (worker_is_running())
			wait->missing_since = 0;
		else
			timeout = replace_worker(wait);
		if (ConditionVariableTimedSleep(committed, timeout, wait_event))
			check_for_deadlock();
	}
	ConditionVariableCancelSleep();
}

/* Wait for a commit. No partition may be locked. */
void
journal_await(Epoch epoch)
{
	Wait wait = {.epoch = epoch};
	int worker;

	if (journal_has_committed(epoch))
		return;
	wait.failures = atomic_get(&store->worker.failures);
	worker = ask_for(epoch);
	if (worker >= 0)
		SetLatch(&ProcGlobal->allProcs[worker].procLatch);
	sleep_until_over(&wait);
}

/* Wait until a worker runs, so that a call with none to be had fails before it changes anything. */
void
journal_await_worker(void)
{
	Wait wait = {.failures = atomic_get(&store->worker.failures)};

	sleep_until_over(&wait);
}

/* Make every waiting caller look at the worker again. */
void
journal_wake_callers(void)
{
	ConditionVariableBroadcast(&store->journal.committed[0]);
	ConditionVariableBroadcast(&store->journal.committed[1]);
}
