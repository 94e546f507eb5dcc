/*
 * The postmaster never restarts the worker, as its database may be gone. Whoever misses it starts
 * another, and of two that start together one leaves at once.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "postmaster/bgworker.h"
#include "storage/spin.h"

#include "journal/launch.h"

/* Start a worker, unless one was started within a time. Return false if no slot is free. */
bool
launch_worker(int64 not_within)
{
	uint64 last = pg_atomic_read_u64(&store->worker.launched_at);
	int64 now = system_clock(CLOCK_MONOTONIC);
	BackgroundWorker worker = {
		.bgw_type = "pg_tenure worker",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = "$libdir/pg_tenure",
		.bgw_function_name = "tenure_worker_main",
		.bgw_main_arg = UInt32GetDatum(store->handle),
	};

	if (now < (int64) last + not_within ||
		!pg_atomic_compare_exchange_u64(&store->worker.launched_at, &last, now))
		return true;
	snprintf(worker.bgw_name, BGW_MAXLEN, "pg_tenure worker for database %u", store->database);
	if (RegisterDynamicBackgroundWorker(&worker, NULL))
		return true;

	/* Nothing is on its way, so nobody should wait for it. */
	pg_atomic_write_u64(&store->worker.launched_at, last);
	return false;
}

/* Return the worker's process id, or 0. */
int
launch_worker_pid(void)
{
	int64 proc = atomic_get(&store->worker.proc);

	return proc != 0 ? ProcGlobal->allProcs[proc - 1].pid : 0;
}

/* Return why the worker failed, or an empty string if it has committed since. */
char *
launch_last_error(int *code)
{
	char *message = palloc(sizeof(store->worker.error));

	SpinLockAcquire(&store->worker.mutex);
	*code = store->worker.error_code;
	memcpy(message, store->worker.error, sizeof(store->worker.error));
	SpinLockRelease(&store->worker.mutex);
	return message;
}

/* Fail the calls that wait for the worker. With a code of 0, only clear the last error. */
void
launch_publish_error(int code, const char *message)
{
	int len = pg_mbcliplen(message, (int) strlen(message), sizeof(store->worker.error) - 1);

	SpinLockAcquire(&store->worker.mutex);
	if (code != 0)
		store->worker.error_code = code;
	memcpy(store->worker.error, message, len);
	store->worker.error[len] = '\0';
	SpinLockRelease(&store->worker.mutex);
	if (code != 0)
		pg_atomic_fetch_add_u64(&store->worker.failures, 1);
}
