/*
 * The SQL functions on accept caches.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "api/access.h"
#include "rules/accept.h"

static Ids
arg_ids(FunctionCallInfo fcinfo, const char *name)
{
	Ids ids;

	ids.ids = arg_numbers(fcinfo, 1, name, &ids.count);
	return ids;
}

static Datum
result_ids(FunctionCallInfo fcinfo, Ids ids)
{
	Datum *values;

	if (ids.ids == NULL)
		PG_RETURN_NULL();
	values = palloc(ids.count * sizeof(Datum));
	for (int i = 0; i < ids.count; i++)
		values[i] = Int64GetDatum(ids.ids[i]);
	return result_array(values, NULL, ids.count, 1, INT8OID);
}

SQL_FUNCTION(accept_add)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Bytes cache = arg_key(fcinfo, 0, "cache");
	int64 ttl = arg_duration(fcinfo, 2, "ttl", MIN_TTL, MAX_TTL);

	return access_result(Int64GetDatum(accept_add(&call, cache, arg_ids(fcinfo, "ids"), ttl)));
}

SQL_FUNCTION(accept_consume)
{
	Call call = access_call(fcinfo, TO_REMOVE);

	return result_ids(fcinfo, accept_consume(&call, arg_key(fcinfo, 0, "cache")));
}

SQL_FUNCTION(accept_take_matching)
{
	Call call = access_call(fcinfo, TO_REMOVE);
	Bytes cache = arg_key(fcinfo, 0, "cache");

	return result_ids(fcinfo, accept_take_matching(&call, cache, arg_ids(fcinfo, "candidates")));
}
