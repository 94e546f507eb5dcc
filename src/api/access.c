/*
 * A session remembers the namespaces that it has been let into, until any role, schema or
 * namespace changes. So a call reads no catalog, and a revoked role is refused at its next one.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_namespace.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "api/access.h"
#include "journal/await.h"
#include "rules/fence.h"
#include "rules/namespace.h"
#include "store/registry.h"

#define PASSES 64

/* Leave for one role to use one namespace. */
typedef struct Pass
{
	uint64 privilege_changes; /* as of when it was given */
	uint64 store_serial;
	int64 namespaces_version;
	Oid user;
	int name_len;
	NameData name;
	Call call;
} Pass;

static Pass passes[PASSES];
static uint64 privilege_changes = 1;

static void
note_privilege_change(Datum arg, int cache, uint32 hash)
{
	privilege_changes++;
}

/* Refuse what this server or transaction cannot do, and catch up with the catalogs. */
static void
check_session(Intent intent)
{
	static bool initialized;

	if (unlikely(RecoveryInProgress()))
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot use pg_tenure on a standby"),
				errhint("Send the call to the primary, even though it is a SELECT."));
	if (unlikely(intent != TO_READ && XactReadOnly))
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot change the pg_tenure store in a read-only transaction"));
	if (unlikely(!initialized))
	{
		CacheRegisterSyscacheCallback(NAMESPACEOID, note_privilege_change, 0);
		CacheRegisterSyscacheCallback(AUTHOID, note_privilege_change, 0);
		CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, note_privilege_change, 0);
		CacheRegisterSyscacheCallback(DATABASEOID, note_privilege_change, 0);
		fence_init();
		initialized = true;
	}
	AcceptInvalidationMessages();
}

static void
open_store(Intent intent)
{
	registry_attach();
	if (unlikely(!journal_has_committed(LOAD_EPOCH)))
		journal_await(LOAD_EPOCH);
	if (likely(worker_is_running()))
		return;
	if (intent == TO_CHANGE)
		journal_await_worker();
	else
		access_end();
}

/* Begin a call that concerns no one namespace. */
void
access_store(Intent intent)
{
	check_session(intent);
	open_store(intent);
}

/* See that what is in the store has a worker to look after it. */
void
access_end(void)
{
	if (unlikely(!worker_is_running()) &&
		(atomic_get(&store->used_bytes) != 0 || atomic_get(&store->journal.pending_records) != 0))
		launch_if_missing();
}

static bool
grants_usage(const Acl *acl)
{
	for (int i = 0; i < ACL_NUM(acl); i++)
	{
		const AclItem *item = &ACL_DAT(acl)[i];

		if ((ACLITEM_GET_PRIVS(*item) & ACL_USAGE) != 0 && item->ai_grantee != ROLE_PG_MONITOR &&
			(item->ai_grantee == ACL_ID_PUBLIC || has_privs_of_role(GetUserId(), item->ai_grantee)))
			return true;
	}
	return false;
}

/* Tell whether the role was granted the schema. pg_monitor and pg_read_all_data only see it. */
static bool
may_use_schema(void)
{
	HeapTuple schema;
	bool is_null;
	bool granted;
	Datum acl;

	if (superuser())
		return true;
	schema = SearchSysCache1(NAMESPACENAME, CStringGetDatum(TENURE_SCHEMA));
	if (!HeapTupleIsValid(schema))
		return false;
	acl = SysCacheGetAttr(NAMESPACENAME, schema, Anum_pg_namespace_nspacl, &is_null);
	granted = !is_null && grants_usage(DatumGetAclP(acl));
	ReleaseSysCache(schema);
	return granted;
}

bool
access_allows(const NamespaceDef *def)
{
	return may_use_schema() &&
		   (!OidIsValid(def->role) || has_privs_of_role(GetUserId(), def->role));
}

static char *
quoted_name(Bytes name)
{
	return bytes_quoted((Bytes){name.data, pg_mbcliplen(name.data, name.len, 2 * NAMEDATALEN)});
}

static void
raise_denied(Bytes name, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for namespace %s", quoted_name(name)), errhint("%s", hint));
}

static void
issue_pass(Pass *pass, Bytes name, Intent intent)
{
	Pass fresh = {
		.privilege_changes = privilege_changes, .user = GetUserId(), .name_len = name.len};
	NamespaceDef def;
	Namespace *ns;

	if (!may_use_schema())
		raise_denied(name, "The role needs GRANT USAGE ON SCHEMA tenure.");
	open_store(intent);
	fresh.store_serial = store_serial;
	fresh.namespaces_version = atomic_get(&store->namespaces_version);
	ns = namespace_find(name, &def);
	if (ns == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("namespace %s does not exist", quoted_name(name)));
	if (!access_allows(&def))
		raise_denied(name, "It is open only to the members of its role.");
	fresh.name = def.name;
	fresh.call =
		(Call){.ns = ns, .ns_id = def.id, .ns_name = NameStr(pass->name), .max_ttl = def.max_ttl};
	*pass = fresh;
}

static bool
pass_is_valid(const Pass *pass, Bytes name)
{
	return pass->privilege_changes == privilege_changes && pass->user == GetUserId() &&
		   bytes_equal((Bytes){NameStr(pass->name), pass->name_len}, name) &&
		   registry_store_is_current() && pass->store_serial == store_serial &&
		   pass->namespaces_version == atomic_get(&store->namespaces_version);
}

/* Begin a call in a namespace. */
Call
access_namespace(Bytes name, Intent intent)
{
	uint32 hash = hash_bytes((const unsigned char *) name.data, Min(name.len, NAMEDATALEN));
	Pass *pass = &passes[hash % PASSES];

	check_session(intent);
	if (likely(pass_is_valid(pass, name)))
		open_store(intent);
	else
		issue_pass(pass, name, intent);
	return pass->call;
}
