/*
 * The SQL functions of administrators.
 */
#include "postgres.h"

#include "utils/acl.h"
#include "utils/builtins.h"

#include "api/access.h"
#include "journal/horizon.h"
#include "rules/namespace.h"
#include "rules/reclaim.h"

static char *
arg_name(FunctionCallInfo fcinfo, int n, const char *name, int min_len)
{
	Bytes bytes = arg_bytes(fcinfo, n, name, min_len, NAMEDATALEN - 1);

	return pnstrdup(bytes.data, bytes.len);
}

/* Apply the last four arguments: role, max_ttl, max_memory and notify. NULL keeps a setting. */
static void
apply_options(NamespaceDef *def, void *state)
{
	FunctionCallInfo fcinfo = state;
	int n = PG_NARGS() - 4;

	if (!PG_ARGISNULL(n))
	{
		char *role = arg_name(fcinfo, n, "role", 0);

		def->role = role[0] != '\0' ? get_role_oid(role, false) : InvalidOid;
	}
	if (!PG_ARGISNULL(n + 1))
		def->max_ttl = arg_duration(fcinfo, n + 1, "max_ttl", MIN_TTL, MAX_TTL);
	if (!PG_ARGISNULL(n + 2))
		def->max_memory = arg_number(fcinfo, n + 2, "max_memory", 0);
	if (!PG_ARGISNULL(n + 3))
		namestrcpy(&def->notify, arg_name(fcinfo, n + 3, "notify", 0));
}

SQL_FUNCTION(create_namespace)
{
	bool durable = DatumGetBool(arg_datum(fcinfo, 1, "durable"));
	NamespaceDef def = {.durable = durable, .max_ttl = durable ? DEFAULT_MAX_TTL : BRIEF_TTL};

	namestrcpy(&def.name, arg_name(fcinfo, 0, "name", 1));
	apply_options(&def, fcinfo);
	access_store(TO_CHANGE);
	namespace_create(&def);
	PG_RETURN_BOOL(true);
}

static Call
access_named(FunctionCallInfo fcinfo)
{
	return access_namespace(bytes_of(arg_name(fcinfo, 0, "name", 1)), TO_CHANGE);
}

SQL_FUNCTION(alter_namespace)
{
	Call call = access_named(fcinfo);

	namespace_alter(&call, apply_options, fcinfo);
	PG_RETURN_BOOL(true);
}

SQL_FUNCTION(drop_namespace)
{
	Call call = access_named(fcinfo);

	if (strcmp(call.ns_name, DEFAULT_NAMESPACE) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the default namespace cannot be dropped"));
	namespace_drop(&call);
	PG_RETURN_BOOL(true);
}

SQL_FUNCTION(reset)
{
	access_store(TO_CHANGE);
	namespaces_reset();
	PG_RETURN_BOOL(true);
}

SQL_FUNCTION(flush_expired)
{
	access_store(TO_REMOVE);
	return access_result(Int64GetDatum(reclaim_everything()));
}
