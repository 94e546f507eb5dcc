#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/lock.h"
#include "storage/procarray.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#include "compat.h"
#include "worker/session.h"

/* What ALTER DATABASE, ALTER ROLE or the configuration file must not change for the worker. */
static const char *const forced_settings[][2] = {
	{"role", "none"},
	{"search_path", "pg_catalog, pg_temp"},
	{"default_transaction_isolation", "read committed"},
	{"default_transaction_read_only", "off"},
	{"session_replication_role", "replica"}, /* past the journal's guard */
	{"statement_timeout", "0"},
	{"lock_timeout", "0"},
#ifdef HAVE_TRANSACTION_TIMEOUT
	{"transaction_timeout", "0"},
#endif
	{"exit_on_error", "off"},
	{"enable_indexscan", "on"},
	{"enable_seqscan", "off"},
	{"enable_bitmapscan", "off"},
	{"jit", "off"},
};

static void
force_setting(const char *name, const char *value)
{
	SetConfigOption(name, value, PGC_SUSET, PGC_S_OVERRIDE);
}

/*
 * Count as the database's owner for signals, and for nothing else, so that the owner's DROP
 * DATABASE WITH (FORCE) works. A transaction must be open.
 */
void
session_follow_owner(void)
{
	HeapTuple database = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));

	MyProc->roleId = ((Form_pg_database) GETSTRUCT(database))->datdba;
	ReleaseSysCache(database);
}

void
session_connect(Oid database)
{
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, BGWORKER_BYPASS_ALLOWCONN);
	StartTransactionCommand();
	for (size_t i = 0; i < lengthof(forced_settings); i++)
		force_setting(forced_settings[i][0], forced_settings[i][1]);
	force_setting("synchronous_commit",
				  synchronous_commit == SYNCHRONOUS_COMMIT_REMOTE_APPLY ? "remote_apply" : "on");
	session_follow_owner();
	CommitTransactionCommand();
}

/* Tell whether a client of this database holds a lock that keeps new connections out. */
static bool
is_locked_by_client(const LOCKTAG *tag)
{
	LockData *locks = GetLockStatusData();

	for (int i = 0; i < locks->nelements; i++)
	{
		LockInstanceData *lock = &locks->locks[i];

		if (memcmp(&lock->locktag, tag, sizeof(*tag)) == 0 &&
			lock->holdMask >= LOCKBIT_ON(ShareLock))
		{
			PGPROC *proc = BackendPidGetProc(lock->pid);

			return proc != NULL && proc->databaseId == MyDatabaseId;
		}
	}
	return false;
}

/*
 * Tell whether a command that needs the database to itself, such as DROP DATABASE, waits for only
 * the worker. With other clients connected it fails anyway. A transaction must be open.
 */
bool
session_is_in_the_way(void)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
	if (LockAcquire(&tag, RowExclusiveLock, false, true) != LOCKACQUIRE_NOT_AVAIL)
		return false;
	return CountDBConnections(MyDatabaseId) <= (is_locked_by_client(&tag) ? 1 : 0);
}
