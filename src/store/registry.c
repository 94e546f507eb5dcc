/*
 * The list of stores, in the server's main shared memory.
 *
 * The list is small enough for the slack that the server leaves there, so nothing has to be
 * preloaded. A store belongs to one CREATE EXTENSION in one database. CLAIM_REGISTRY protects
 * the list.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_extension.h"
#include "miscadmin.h"
#include "storage/shmem.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "store/claim.h"
#include "store/registry.h"

#define MAX_STORES 256

/* A library that is replaced while the server runs meets what its predecessor left in memory. */
#define SHARED_LAYOUT 1 /* to be raised with each release that changes anything there */

typedef struct Registration
{
	Oid database; /* InvalidOid in a free slot */
	Oid extension;
	dsm_handle handle;
} Registration;

typedef struct Registry
{
	int layout;
	int tranche;
	Registration stores[MAX_STORES];
} Registry;

static Registry *registry;

/* Dropping the extension drops functions, so a change to any function is the cue to look. */
static uint64 function_changes = 1;
static uint64 function_changes_checked;

static void
note_function_change(Datum arg, int cache, uint32 hash)
{
	function_changes++;
}

void
registry_init(void)
{
	Registry *shared;
	bool found;

	if (registry != NULL)
		return;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	shared = ShmemInitStruct("pg_tenure", sizeof(Registry), &found);
	if (!found)
		*shared = (Registry){.layout = SHARED_LAYOUT, .tranche = LWLockNewTrancheId()};
	LWLockRelease(AddinShmemInitLock);
	if (shared->layout != SHARED_LAYOUT)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("another version of pg_tenure has been in use since the server started"),
				errhint("Restart the server."));
	registry = shared;
	LWLockRegisterTranche(registry->tranche, "pg_tenure");
	CacheRegisterSyscacheCallback(PROCOID, note_function_change, 0);
}

/* Look up the extension as of now, and tell whether this transaction has created or updated it. */
static Oid
find_extension(bool *uncommitted)
{
	Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
	Oid extension = InvalidOid;
	ScanKeyData name;
	SysScanDesc scan;
	HeapTuple row;

	InvalidateCatalogSnapshot();
	ScanKeyInit(&name, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("pg_tenure"));
	scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &name);
	row = systable_getnext(scan);
	*uncommitted = false;
	if (HeapTupleIsValid(row))
	{
		*uncommitted = TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data));
		extension = ((Form_pg_extension) GETSTRUCT(row))->oid;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return extension;
}

/* Look up the extension for a call. The worker could not see one that is not committed. */
static Oid
current_extension(void)
{
	bool uncommitted;
	Oid extension = find_extension(&uncommitted);

	if (uncommitted)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot use pg_tenure in the transaction that creates or updates it"),
				errhint("Commit first."));
	return extension;
}

static Registration *
find_registration(Oid database)
{
	for (int i = 0; i < MAX_STORES; i++)
	{
		if (registry->stores[i].database == database)
			return &registry->stores[i];
	}
	return NULL;
}

/* Take the claim, retire the stores of whatever was dropped, and return this extension. */
static Oid
open_registry(void)
{
	Oid extension;

	registry_init();
	claim_take(CLAIM_REGISTRY);
	AcceptInvalidationMessages();
	extension = current_extension();
	for (int i = 0; i < MAX_STORES; i++)
	{
		Registration *slot = &registry->stores[i];

		if (slot->database == InvalidOid)
			continue;
		if (slot->database == MyDatabaseId
				? slot->extension != extension
				: !SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(slot->database)))
		{
			store_retire(slot->handle);
			slot->database = InvalidOid;
		}
	}
	return extension;
}

static void
register_new_store(Oid extension)
{
	Registration *slot = find_registration(InvalidOid);

	if (slot == NULL)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("pg_tenure is already in use in %d databases", MAX_STORES));
	slot->handle = store_create(extension, registry->tranche);
	slot->extension = extension;
	slot->database = MyDatabaseId;
}

static void
map_current_store(void)
{
	Oid extension;
	Registration *slot;

	store_unmap();
	extension = open_registry();
	if (extension == InvalidOid)
		store_raise_retired();
	slot = find_registration(MyDatabaseId);
	if (slot == NULL)
		register_new_store(extension);
	else if (!store_map(slot->handle))
		elog(ERROR, "could not map the store of pg_tenure");
	claim_release(CLAIM_REGISTRY);
}

/* Tell whether the mapped store still belongs to the extension. */
bool
registry_store_is_current(void)
{
	uint64 changes = function_changes;

	if (store == NULL || store->retired)
		return false;
	if (changes != function_changes_checked && store->extension != current_extension())
		return false;
	function_changes_checked = changes;
	return true;
}

/* Map this database's store, which the first call after a start creates. */
void
registry_attach(void)
{
	if (unlikely(!registry_store_is_current()))
		map_current_store();
}

/* Tell whether the journal has been loaded since the server started. */
bool
registry_store_is_loaded(void)
{
	bool uncommitted;

	(void) find_extension(&uncommitted);
	if (uncommitted)
		return false;
	registry_attach();
	return store->loaded_at != 0;
}

/* Give back the memory of dropped databases, and of a dropped extension in this one. */
void
registry_sweep(void)
{
	(void) open_registry();
	claim_release(CLAIM_REGISTRY);
}
