#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "api/args.h"

Datum
arg_datum(FunctionCallInfo fcinfo, int n, const char *name)
{
	if (unlikely(PG_ARGISNULL(n)))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s must not be null", name));
	return PG_GETARG_DATUM(n);
}

static void
check_length(const char *what, const char *name, int64 len, int min_len, int max_len)
{
	if (unlikely(len < min_len))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s%s must not be empty", what, name));
	if (unlikely(len > max_len))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s%s is " INT64_FORMAT " bytes long, but the limit is %d", what, name, len,
					   max_len));
}

/* Read a text or bytea. One that is too long is refused without being fetched. */
Bytes
arg_bytes(FunctionCallInfo fcinfo, int n, const char *name, int min_len, int max_len)
{
	Datum value = arg_datum(fcinfo, n, name);

	check_length("", name, (int64) toast_raw_datum_size(value) - VARHDRSZ, min_len, max_len);
	return bytes_in(PG_DETOAST_DATUM_PACKED(value));
}

int64
arg_number(FunctionCallInfo fcinfo, int n, const char *name, int64 min)
{
	int64 number = DatumGetInt64(arg_datum(fcinfo, n, name));

	if (number < min)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s is " INT64_FORMAT ", but must be at least " INT64_FORMAT, name, number,
					   min));
	return number;
}

static char *
interval_text(Datum interval)
{
	return DatumGetCString(DirectFunctionCall1(interval_out, interval));
}

/* Read an interval as microseconds. */
int64
arg_duration(FunctionCallInfo fcinfo, int n, const char *name, int64 min, int64 max)
{
	Datum value = arg_datum(fcinfo, n, name);
	Interval *interval = DatumGetIntervalP(value);
	int128 usecs = (int128) interval->day * USECS_PER_DAY + interval->time;

	if (unlikely(interval->month != 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s is %s, which has no fixed length", name, interval_text(value)),
				errhint("Use days or smaller units."));
	if (unlikely(usecs < min || usecs > max))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s is %s, but must be between %s and %s", name, interval_text(value),
					   interval_text(result_interval(min)), interval_text(result_interval(max))),
				usecs > max && max < MAX_TTL ? errhint("The namespace's \"max_ttl\" is the limit.")
											 : 0);
	return (int64) usecs;
}

/* Read a token. No grant has one below 1, and 0 must not pass for any token. */
int64
arg_token(FunctionCallInfo fcinfo, int n)
{
	int64 token = DatumGetInt64(arg_datum(fcinfo, n, "token"));

	return token != 0 ? token : -1;
}

static ArrayType *
arg_array(FunctionCallInfo fcinfo, int n, const char *name, int max_count, int *count)
{
	ArrayType *array = DatumGetArrayTypeP(arg_datum(fcinfo, n, name));

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s has %d dimensions, but must have one", name, ARR_NDIM(array)));
	*count = ARR_NDIM(array) == 1 ? ARR_DIMS(array)[0] : 0;
	if (*count > max_count)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s has %d elements, but the limit is %d", name, *count, max_count));
	if (array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s must not contain nulls", name));
	return array;
}

TextArray
arg_texts(FunctionCallInfo fcinfo, int n, const char *name, int max_count, int min_len, int max_len)
{
	TextArray texts;
	ArrayType *array = arg_array(fcinfo, n, name, max_count, &texts.count);
	const char *element = ARR_DATA_PTR(array);

	texts.lower_bound = texts.count > 0 ? ARR_LBOUND(array)[0] : 1;
	texts.items = palloc(texts.count * sizeof(Bytes));
	for (int i = 0; i < texts.count; i++)
	{
		texts.items[i] = bytes_in((const text *) element);
		check_length("an element of ", name, texts.items[i].len, min_len, max_len);
		element += INTALIGN(VARSIZE_ANY(element));
	}
	return texts;
}

int64 *
arg_numbers(FunctionCallInfo fcinfo, int n, const char *name, int *count)
{
	ArrayType *array = arg_array(fcinfo, n, name, MAX_ARRAY_ELEMENTS, count);

	return (int64 *) ARR_DATA_PTR(array);
}

Datum
result_array(Datum *values, bool *nulls, int count, int lower_bound, Oid type)
{
	int16 len;
	bool by_value;
	char align;

	get_typlenbyvalalign(type, &len, &by_value, &align);
	return PointerGetDatum(
		construct_md_array(values, nulls, 1, &count, &lower_bound, type, len, by_value, align));
}

Datum
result_interval(int64 usecs)
{
	Interval *interval = palloc(sizeof(Interval));

	/* A single day reads better as 24 hours. */
	int32 days = usecs > USECS_PER_DAY ? (int32) (usecs / USECS_PER_DAY) : 0;

	*interval = (Interval){.time = usecs - days * USECS_PER_DAY, .day = days};
	return IntervalPGetDatum(interval);
}
