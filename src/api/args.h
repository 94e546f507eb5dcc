/*
 * Checking arguments, and building results. Each argument is named as in SQL, for its errors.
 */
#ifndef TENURE_ARGS_H
#define TENURE_ARGS_H

#include "fmgr.h"

#include "tenure.h"

/* Declare and begin the C function behind tenure.<name>. */
#define SQL_FUNCTION(name)                                                                         \
	extern PGDLLEXPORT Datum tenure_##name(PG_FUNCTION_ARGS);                                      \
	PG_FUNCTION_INFO_V1(tenure_##name);                                                            \
	Datum tenure_##name(PG_FUNCTION_ARGS)

typedef struct TextArray
{
	Bytes *items;
	int count;
	int lower_bound;
} TextArray;

extern Datum arg_datum(FunctionCallInfo fcinfo, int n, const char *name);
extern Bytes arg_bytes(FunctionCallInfo fcinfo, int n, const char *name, int min_len, int max_len);
extern int64 arg_number(FunctionCallInfo fcinfo, int n, const char *name, int64 min);
extern int64 arg_duration(FunctionCallInfo fcinfo, int n, const char *name, int64 min, int64 max);
extern int64 arg_token(FunctionCallInfo fcinfo, int n);
extern TextArray arg_texts(FunctionCallInfo fcinfo, int n, const char *name, int max_count,
						   int min_len, int max_len);
extern int64 *arg_numbers(FunctionCallInfo fcinfo, int n, const char *name, int *count);

extern Datum result_array(Datum *values, bool *nulls, int count, int lower_bound, Oid type);
extern Datum result_interval(int64 usecs);

static inline Bytes
arg_key(FunctionCallInfo fcinfo, int n, const char *name)
{
	return arg_bytes(fcinfo, n, name, 1, MAX_KEY_BYTES);
}

static inline TextArray
arg_keys(FunctionCallInfo fcinfo, int n, int max_count)
{
	return arg_texts(fcinfo, n, "keys", max_count, 1, MAX_KEY_BYTES);
}

/* Read a limit, for which NULL means none. */
static inline int64
arg_limit(FunctionCallInfo fcinfo, int n, const char *name, int64 min)
{
	return PG_ARGISNULL(n) ? PG_INT64_MAX : arg_number(fcinfo, n, name, min);
}

#endif
