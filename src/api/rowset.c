#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "api/rowset.h"
#include "store/store.h"

void
rowset_begin(RowSet *rows, FunctionCallInfo fcinfo)
{
	InitMaterializedSRF(fcinfo, 0);
	rows->result = (ReturnSetInfo *) fcinfo->resultinfo;
	rows->now = clock_now();
	rows->timestamp = GetCurrentTimestamp();
	rows->columns = 0;
}

void
put_optional(RowSet *rows, Datum value, bool present)
{
	Assert(rows->columns < MAX_COLUMNS);
	rows->values[rows->columns] = value;
	rows->nulls[rows->columns++] = !present;
}

/* Put a string, or NULL if it is missing or empty. */
void
put_string(RowSet *rows, const char *string)
{
	put_text(rows, string != NULL && string[0] != '\0' ? cstring_to_text(string) : NULL);
}

/* Put a timestamp, or NULL for 0 and NEVER. */
void
put_moment(RowSet *rows, Moment moment)
{
	put_optional(rows, TimestampTzGetDatum(rows->timestamp + (moment - rows->now)),
				 moment != 0 && moment != NEVER);
}

/* Put expires_at and remaining_ms. */
void
put_deadline(RowSet *rows, Moment deadline)
{
	put_moment(rows, deadline);
	put_optional(rows, Int64GetDatum(whole_msecs(Max(deadline - clock_now(), 0))),
				 deadline != NEVER);
}

void
end_row(RowSet *rows)
{
	if (rows->columns != rows->result->setDesc->natts)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the pg_tenure library does not match the extension's SQL objects"),
				errhint("Run ALTER EXTENSION pg_tenure UPDATE."));
	tuplestore_putvalues(rows->result->setResult, rows->result->setDesc, rows->values, rows->nulls);
	rows->columns = 0;
}
