/*
 * Building the rows of a set-returning function, one column after another.
 */
#ifndef TENURE_ROWSET_H
#define TENURE_ROWSET_H

#include "funcapi.h"

#include "tenure.h"

#define MAX_COLUMNS 40

typedef struct RowSet
{
	ReturnSetInfo *result;
	Moment now;
	TimestampTz timestamp; /* at that moment */
	int columns;
	Datum values[MAX_COLUMNS];
	bool nulls[MAX_COLUMNS];
} RowSet;

extern void rowset_begin(RowSet *rows, FunctionCallInfo fcinfo);
extern void put_optional(RowSet *rows, Datum value, bool present);
extern void put_string(RowSet *rows, const char *string);
extern void put_moment(RowSet *rows, Moment moment);
extern void put_deadline(RowSet *rows, Moment deadline);
extern void end_row(RowSet *rows);

static inline void
put(RowSet *rows, Datum value)
{
	put_optional(rows, value, true);
}

static inline void
put_number(RowSet *rows, int64 number)
{
	put(rows, Int64GetDatum(number));
}

static inline void
put_text(RowSet *rows, const text *value)
{
	put_optional(rows, PointerGetDatum(value), value != NULL);
}

#endif
