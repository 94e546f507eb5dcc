/*
 * The SQL functions on leases.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "api/access.h"
#include "rules/acquire.h"
#include "rules/fence.h"
#include "rules/lease.h"

static Bytes
arg_owner(FunctionCallInfo fcinfo, int n, const char *name)
{
	return arg_bytes(fcinfo, n, name, 1, MAX_OWNER_BYTES);
}

static int64
arg_ttl(FunctionCallInfo fcinfo, int n, const Call *call)
{
	return arg_duration(fcinfo, n, "ttl", MIN_TTL, call->max_ttl);
}

static int64
arg_wait(FunctionCallInfo fcinfo, int n)
{
	return arg_duration(fcinfo, n, "wait", 0, MAX_TTL);
}

/* Read the owner and the TTL, which come second and third in each acquiring function. */
static Terms
arg_terms(FunctionCallInfo fcinfo, const Call *call)
{
	return (Terms){
		.grant = {.owner = arg_owner(fcinfo, 1, "owner"), .ttl = arg_ttl(fcinfo, 2, call)}};
}

static Claimant
arg_claimant(FunctionCallInfo fcinfo, const char *owner_name, int token)
{
	return (Claimant){arg_owner(fcinfo, 1, owner_name),
					  PG_ARGISNULL(token) ? ANY_TOKEN : arg_token(fcinfo, token)};
}

static Datum
result_token(FunctionCallInfo fcinfo, int64 token)
{
	fcinfo->isnull = token == 0;
	return access_result(Int64GetDatum(token));
}

static int64 *
tokens_for(TextArray keys)
{
	return palloc0(keys.count * sizeof(int64));
}

/* Return the tokens, or for type boolean whether there are any, beside the keys. */
static Datum
result_beside(TextArray keys, const int64 *tokens, Oid type)
{
	Datum *values = palloc(keys.count * sizeof(Datum));
	bool *nulls = palloc(keys.count * sizeof(bool));

	for (int i = 0; i < keys.count; i++)
	{
		values[i] = type == BOOLOID ? BoolGetDatum(tokens[i] != 0) : Int64GetDatum(tokens[i]);
		nulls[i] = type != BOOLOID && tokens[i] == 0;
	}
	return access_result(result_array(values, nulls, keys.count, keys.lower_bound, type));
}

static Datum
acquire_one(FunctionCallInfo fcinfo, Call *call, const Terms *terms)
{
	Bytes key = arg_key(fcinfo, 0, "key");
	int64 token = 0;

	(void) acquire_all(call, &key, 1, terms, &token);
	return result_token(fcinfo, token);
}

SQL_FUNCTION(acquire)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Terms terms = arg_terms(fcinfo, &call);

	terms.wait = arg_wait(fcinfo, 3);
	return acquire_one(fcinfo, &call, &terms);
}

SQL_FUNCTION(acquire_or_renew)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Terms terms = arg_terms(fcinfo, &call);

	terms.renews = true;
	return acquire_one(fcinfo, &call, &terms);
}

SQL_FUNCTION(acquire_shared)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Terms terms = arg_terms(fcinfo, &call);

	terms.grant.shared = true;
	terms.max_holders = arg_limit(fcinfo, 3, "max_holders", 1);
	terms.wait = arg_wait(fcinfo, 4);
	return acquire_one(fcinfo, &call, &terms);
}

SQL_FUNCTION(acquire_many)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Terms terms = arg_terms(fcinfo, &call);
	TextArray keys = arg_keys(fcinfo, 0, MAX_ARRAY_ELEMENTS);
	int64 *tokens = tokens_for(keys);

	acquire_each(&call, keys.items, keys.count, &terms, arg_limit(fcinfo, 3, "max_count", 0),
				 tokens);
	return result_beside(keys, tokens, INT8OID);
}

SQL_FUNCTION(acquire_all)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Terms terms = arg_terms(fcinfo, &call);
	TextArray keys = arg_keys(fcinfo, 0, MAX_ATOMIC_KEYS);
	int64 *tokens = tokens_for(keys);

	terms.wait = arg_wait(fcinfo, 3);
	if (keys.count > 0 && !acquire_all(&call, keys.items, keys.count, &terms, tokens))
		PG_RETURN_NULL();
	return result_beside(keys, tokens, INT8OID);
}

SQL_FUNCTION(renew)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Bytes key = arg_key(fcinfo, 0, "key");
	Claimant claimant = arg_claimant(fcinfo, "owner", 3);
	int64 token;

	lease_renew(&call, &key, 1, &claimant, arg_ttl(fcinfo, 2, &call), &token);
	return access_result(BoolGetDatum(token != 0));
}

SQL_FUNCTION(renew_many)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	TextArray keys = arg_keys(fcinfo, 0, MAX_ARRAY_ELEMENTS);
	Claimant claimant = {arg_owner(fcinfo, 1, "owner"), ANY_TOKEN};
	int64 *tokens = tokens_for(keys);

	lease_renew(&call, keys.items, keys.count, &claimant, arg_ttl(fcinfo, 2, &call), tokens);
	return result_beside(keys, tokens, BOOLOID);
}

SQL_FUNCTION(transfer)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Bytes key = arg_key(fcinfo, 0, "key");
	Claimant claimant = arg_claimant(fcinfo, "from_owner", 4);
	Bytes to = arg_owner(fcinfo, 2, "to_owner");

	return result_token(fcinfo,
						lease_transfer(&call, key, &claimant, to, arg_ttl(fcinfo, 3, &call)));
}

SQL_FUNCTION(release)
{
	Call call = access_call(fcinfo, TO_REMOVE);
	Bytes key = arg_key(fcinfo, 0, "key");
	Claimant claimant = arg_claimant(fcinfo, "owner", 2);
	int64 hold_at_least = arg_duration(fcinfo, 3, "hold_at_least", 0, call.max_ttl);
	int64 token;

	lease_release(&call, &key, 1, &claimant, hold_at_least, &token);
	return access_result(BoolGetDatum(token != 0));
}

SQL_FUNCTION(release_many)
{
	Call call = access_call(fcinfo, TO_REMOVE);
	TextArray keys = arg_keys(fcinfo, 0, MAX_ARRAY_ELEMENTS);
	Claimant claimant = {arg_owner(fcinfo, 1, "owner"), ANY_TOKEN};
	int64 *tokens = tokens_for(keys);

	lease_release(&call, keys.items, keys.count, &claimant, 0, tokens);
	return result_beside(keys, tokens, BOOLOID);
}

SQL_FUNCTION(force_release)
{
	Call call = access_call(fcinfo, TO_CHANGE);

	return access_result(BoolGetDatum(lease_force_release(&call, arg_key(fcinfo, 0, "key"))));
}

SQL_FUNCTION(fence)
{
	bool release_at_end = DatumGetBool(arg_datum(fcinfo, 2, "release_at_end"));
	Call call = access_call(fcinfo, release_at_end ? TO_REMOVE : TO_READ);

	fence_lease(&call, arg_key(fcinfo, 0, "key"), DatumGetInt64(arg_datum(fcinfo, 1, "token")),
				release_at_end);
	PG_RETURN_BOOL(true);
}
