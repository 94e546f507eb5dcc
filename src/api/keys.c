/*
 * The SQL functions on expiring keys.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "api/access.h"
#include "rules/counter.h"
#include "rules/key.h"
#include "rules/keybatch.h"

static Bytes
arg_value(FunctionCallInfo fcinfo, int n, const char *name)
{
	return arg_bytes(fcinfo, n, name, 0, MAX_VALUE_BYTES);
}

static int64
arg_ttl(FunctionCallInfo fcinfo, int n)
{
	return arg_duration(fcinfo, n, "ttl", MIN_TTL, MAX_TTL);
}

/* Write the value in argument n, which the TTL follows. */
static Datum
write_key(FunctionCallInfo fcinfo, int n, KeyWrite write)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Bytes key = arg_key(fcinfo, 0, "key");

	write.bytes = arg_value(fcinfo, n, "value");
	write.ttl = arg_ttl(fcinfo, n + 1);
	return access_result(BoolGetDatum(key_write(&call, key, &write)));
}

SQL_FUNCTION(key_set)
{
	return write_key(fcinfo, 1, (KeyWrite){.condition = ALWAYS});
}

SQL_FUNCTION(key_set_bytes)
{
	return write_key(fcinfo, 1, (KeyWrite){.condition = ALWAYS, .binary = true});
}

SQL_FUNCTION(key_add)
{
	return write_key(fcinfo, 1, (KeyWrite){.condition = IF_ABSENT});
}

SQL_FUNCTION(key_swap)
{
	Bytes expected = arg_value(fcinfo, 1, "expected");

	return write_key(fcinfo, 2, (KeyWrite){.condition = IF_EXPECTED, .expected = expected});
}

static Datum
result_value(FunctionCallInfo fcinfo, struct varlena *value)
{
	fcinfo->isnull = value == NULL;
	return PointerGetDatum(value);
}

SQL_FUNCTION(key_get)
{
	Call call = access_call(fcinfo, TO_READ);

	return result_value(fcinfo, key_read(&call, arg_key(fcinfo, 0, "key"), true));
}

SQL_FUNCTION(key_get_bytes)
{
	Call call = access_call(fcinfo, TO_READ);

	return result_value(fcinfo, key_read(&call, arg_key(fcinfo, 0, "key"), false));
}

SQL_FUNCTION(key_take)
{
	Call call = access_call(fcinfo, TO_CHANGE);

	return access_result(result_value(fcinfo, key_take(&call, arg_key(fcinfo, 0, "key"))));
}

SQL_FUNCTION(key_delete)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Bytes key = arg_key(fcinfo, 0, "key");
	Bytes expected = PG_ARGISNULL(1) ? (Bytes){0} : arg_value(fcinfo, 1, "expected");

	return access_result(BoolGetDatum(key_delete(&call, key, PG_ARGISNULL(1) ? NULL : &expected)));
}

SQL_FUNCTION(key_incr)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Bytes key = arg_key(fcinfo, 0, "key");
	int64 delta = DatumGetInt64(arg_datum(fcinfo, 1, "delta"));

	return access_result(Int64GetDatum(counter_add(&call, key, delta, arg_ttl(fcinfo, 2))));
}

SQL_FUNCTION(key_expire)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Bytes key = arg_key(fcinfo, 0, "key");

	return access_result(BoolGetDatum(key_expire(&call, key, arg_ttl(fcinfo, 1))));
}

SQL_FUNCTION(key_persist)
{
	Call call = access_call(fcinfo, TO_CHANGE);

	return access_result(BoolGetDatum(key_expire(&call, arg_key(fcinfo, 0, "key"), NEVER)));
}

SQL_FUNCTION(key_attach)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Bytes key = arg_key(fcinfo, 0, "key");
	Bytes lease = arg_key(fcinfo, 1, "lease");

	return access_result(BoolGetDatum(key_attach(&call, key, lease, arg_token(fcinfo, 2))));
}

SQL_FUNCTION(key_set_many)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	TextArray keys = arg_keys(fcinfo, 0, MAX_ARRAY_ELEMENTS);
	TextArray values = arg_texts(fcinfo, 1, "new_values", MAX_ARRAY_ELEMENTS, 0, MAX_VALUE_BYTES);

	if (keys.count != values.count)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("keys has %d elements, but new_values has %d", keys.count, values.count));
	keys_set(&call, keys.items, values.items, keys.count, arg_ttl(fcinfo, 2));
	return access_result(Int64GetDatum(keys.count));
}

SQL_FUNCTION(key_get_many)
{
	Call call = access_call(fcinfo, TO_READ);
	TextArray keys = arg_keys(fcinfo, 0, MAX_ARRAY_ELEMENTS);
	text **texts = palloc(keys.count * sizeof(text *));
	Datum *values = palloc(keys.count * sizeof(Datum));
	bool *nulls = palloc(keys.count * sizeof(bool));

	keys_get(&call, keys.items, keys.count, texts);
	for (int i = 0; i < keys.count; i++)
	{
		values[i] = PointerGetDatum(texts[i]);
		nulls[i] = texts[i] == NULL;
	}
	return result_array(values, nulls, keys.count, keys.lower_bound, TEXTOID);
}

SQL_FUNCTION(rate_limit)
{
	Call call = access_call(fcinfo, TO_CHANGE);
	Bytes key = arg_key(fcinfo, 0, "key");
	RateLimit limit = {arg_number(fcinfo, 1, "max_calls", 1),
					   arg_duration(fcinfo, 2, "per", MIN_TTL, MAX_TTL),
					   arg_number(fcinfo, 3, "cost", 1)};

	if (limit.cost > limit.max_calls)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cost is " INT64_FORMAT ", but must be at most max_calls (" INT64_FORMAT ")",
					   limit.cost, limit.max_calls));
	return access_result(Int64GetDatum(counter_rate_limit(&call, key, &limit)));
}
