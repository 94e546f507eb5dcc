/*
 * The background worker of one database: its life and its loop.
 *
 * It loads the store if nobody has, commits whenever a caller asks, and does cleanup and
 * compaction in slices in between. It leaves when the store has been empty and idle for a while,
 * when its database or extension is being dropped, and after any error.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/pmsignal.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"

#include "journal/await.h"
#include "journal/rows.h"
#include "journal/writer.h"
#include "store/partition.h"
#include "store/registry.h"
#include "worker/cleanup.h"
#include "worker/compact.h"
#include "worker/load.h"
#include "worker/notify.h"
#include "worker/replay.h"
#include "worker/session.h"

/* How long records that nobody waits for stay queued. */
#define WRITE_BEHIND (100 * USECS_PER_MSEC)

#define HOUSEKEEPING_EVERY (250 * USECS_PER_MSEC)
#define IDLE_EXIT_AFTER (10 * USECS_PER_SEC)

/* The rest between slices. An LWLock is not fair, and callers may need this core too. */
#define SLICE_REST_USECS 100

/* How long a failed worker keeps its place, so that its successors do not fail in a tight loop. */
#define FAILURE_REST_USECS 200000

/* Replay scans the store for each earlier load, so this many call for a compaction. */
#define MAX_LOADS 4

PGDLLEXPORT void tenure_worker_main(Datum handle);

static bool connected;
static bool in_service;

static void
publish_settings(void)
{
	pg_atomic_write_u64(&store->max_bytes, (uint64) tenure_max_memory_kb * 1024);
	pg_atomic_write_u64(&store->cleanup_interval, tenure_cleanup_interval_ms * USECS_PER_MSEC);
}

static bool
take_office(void)
{
	uint64 nobody = 0;

	publish_settings();
	if (!pg_atomic_compare_exchange_u64(&store->worker.proc, &nobody, MyProcNumber + 1))
		return false;
	pg_atomic_write_u64(&store->worker.launched_at, 0);
	journal_wake_callers();
	return true;
}

/* This runs after the session has ended, so no successor's commit overlaps one of this worker. */
static void
leave_office(int code, Datum unused)
{
	uint64 self = MyProcNumber + 1;

	if (atomic_get(&store->worker.proc) != (int64) self)
		return;
	if (!connected)
		launch_publish_error(ERRCODE_CANNOT_CONNECT_NOW, "it could not connect to its database");
	pg_atomic_compare_exchange_u64(&store->worker.proc, &self, 0);
	journal_wake_callers();
}

/* A clean shutdown should lose no release, no expiry and no write that waived its wait. */
static void
save_backlog(int code, Datum unused)
{
	if (!in_service || store->retired || !PostmasterIsAlive())
		return;
	AbortOutOfAnyTransaction();
	SetConfigOption("synchronous_commit", "local", PGC_SUSET, PGC_S_OVERRIDE);
	cleanup_expired_leases();
	writer_commit_unacknowledged();
}

/* Find the journal's end, and load it if nobody has. */
static void
open_journal(void)
{
	RowHeader header;
	const RowHeader *last = &header;

	rows_begin_transaction();
	if (!rows_find_end(&header))
	{
		rows_await_restore();
		last = rows_find_end(&header) ? &header : NULL;
	}
	writer_start(last, journal_has_committed(LOAD_EPOCH) ? NULL : load_store(last));
	if (replay_load_count() >= MAX_LOADS)
		compact_soon();
	rows_commit_transaction();
}

static bool
commit_is_wanted(void)
{
	return !journal_has_committed(atomic_get(&store->journal.wanted_epoch)) || writer_has_plenty();
}

static int64
commit(void)
{
	int64 bytes;

	notify_take_events();
	bytes = writer_commit();
	in_service = true;
	notify_send_events();
	return bytes;
}

static bool
store_is_empty(void)
{
	return atomic_get(&store->used_bytes) == 0 && !commit_is_wanted() && !writer_has_work();
}

/*
 * Give up the office of an empty store. A call looks for the worker after its change, so either it
 * sees none and starts one, or this sees the change and does.
 */
static void
resign(void)
{
	cleanup_return_memory(true);
	in_service = false;
	leave_office(0, 0);
	if (!store_is_empty())
		(void) launch_worker(0);
}

/* Do what is needed a few times a second, and return whether to stay. */
static bool
keep_house(Moment last_busy)
{
	bool stay;

	StartTransactionCommand();
	stay = registry_store_is_current();
	if (!stay)
		registry_sweep();
	stay = stay && !session_is_in_the_way();
	session_follow_owner();
	CommitTransactionCommand();
	if (!stay)
		return false;

	/* Autovacuum learns of the journal's dead rows from these. */
	pgstat_report_stat(false);
	cleanup_return_memory(false);
	if (clock_now() < last_busy + IDLE_EXIT_AFTER || !store_is_empty())
		return true;
	resign();
	return false;
}

static void
rest(Moment until)
{
	static uint32 wait_event;
	int64 usecs = until - clock_now();

	if (wait_event == 0)
		wait_event = named_wait_event("TenureWorkerMain");
	if (commit_is_wanted())
		return;
	if (usecs <= 0)
		pg_usleep(SLICE_REST_USECS);
	else
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 whole_msecs(usecs), wait_event);
	ResetLatch(MyLatch);
}

static void
serve(void)
{
	Moment next_write = 0;
	Moment next_housekeeping = 0;
	Moment next_cleanup = 0;
	Moment last_busy = clock_now();

	for (;;)
	{
		Moment now = clock_now();
		int64 committed_bytes = 0;
		bool compacting;

		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
			publish_settings();
			next_cleanup = 0;
		}
		if (commit_is_wanted() || (now >= next_write && writer_has_work()))
		{
			committed_bytes = commit();
			last_busy = now;
			next_write = now + WRITE_BEHIND;
		}
		else if (now >= next_write)
		{
			pg_atomic_write_u64(&store->journal.caught_up_at, now);
			next_write = now + WRITE_BEHIND;
		}
		if (now >= next_cleanup)
			next_cleanup = cleanup_some();
		compacting = compact_some(committed_bytes);
		if (now >= next_housekeeping)
		{
			if (!keep_house(last_busy))
				return;
			last_busy = atomic_get(&store->used_bytes) != 0 ? now : last_busy;
			next_housekeeping = now + HOUSEKEEPING_EVERY;
		}
		rest(compacting ? 0 : Min(Min(next_write, next_housekeeping), next_cleanup));
	}
}

/* Tell the waiting callers why their commit has failed, and exit. */
static void
fail(void)
{
	ErrorData *error;

	HOLD_INTERRUPTS();
	MemoryContextSwitchTo(TopMemoryContext);
	error = CopyErrorData();
	if (!store->retired)
		EmitErrorReport();
	LWLockReleaseAll();
	AbortOutOfAnyTransaction();
	FlushErrorState();
	in_service = false;
	launch_publish_error(error->sqlerrcode, error->message);
	journal_wake_callers();
	pg_usleep(FAILURE_REST_USECS);
	proc_exit(1);
}

void
tenure_worker_main(Datum handle)
{
	/* A cancelled wait for a standby would look like a replicated commit. */
	pqsignal(SIGINT, SIG_IGN);
	pqsignal(SIGTERM, die);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();

	registry_init();
	if (!store_map(DatumGetUInt32(handle)))
		return;
	before_shmem_exit(leave_office, 0);
	if (!take_office())
		return;
	session_connect(store->database);
	connected = true;
	before_shmem_exit(save_backlog, 0);

	PG_TRY();
	{
		open_journal();
		serve();
	}
	PG_CATCH();
	{
		fail();
	}
	PG_END_TRY();
}
