/*
 * Cuts the stream of records into checksummed rows, and joins it again.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/ipc.h"
#include "utils/snapmgr.h"

#include "journal/rows.h"
#include "store/registry.h"

/* The largest value that leaves a row within one page of the default size. */
#define ROW_BYTES Min(BLCKSZ - 96, 8096)
#define ROW_OVERHEAD 56 /* tuple header, id and index entry */
#define ROWS_PER_FETCH 128
#define ROWS_PER_DELETE 64
#define ROWS_PER_IDLE_DELETE 1024

typedef enum Statement
{
	INSERT_ROW,
	DELETE_ROWS,
	SELECT_ROWS,
	SELECT_FIRST,
	SELECT_LAST,
} Statement;

#define STATEMENTS (SELECT_LAST + 1)

static const char *const statements[STATEMENTS] = {
	[INSERT_ROW] = "INSERT INTO tenure.journal (id, data) VALUES ($1, $2)",
	[DELETE_ROWS] = "DELETE FROM tenure.journal WHERE id >= $1 AND id < $2",
	[SELECT_ROWS] = "SELECT id, data FROM tenure.journal WHERE id >= $1 ORDER BY id",
	[SELECT_FIRST] = "SELECT id FROM tenure.journal WHERE id >= $1 ORDER BY id LIMIT 1",
	[SELECT_LAST] = "SELECT id, data FROM tenure.journal ORDER BY id DESC LIMIT 1",
};

static int64 oldest_id = 1; /* no row before it is left */
static int64 next_id = 1;
static int64 reading_id;

/* The row that is being filled, and what this transaction has written. */
static struct __attribute__((packed, aligned(4)))
{
	char length[VARHDRSZ];
	RowHeader header;
	char stream[ROW_BYTES - VARHDRSZ - sizeof(RowHeader)];
} row;
static size_t row_fill;
static int64 written_rows;
static int64 written_bytes;

/* Return the table, locked, or InvalidOid if it is not this store's or the lock is not free. */
static Oid
lock_table(LOCKMODE mode, int flags)
{
	Oid table = RangeVarGetRelidExtended(makeRangeVar(TENURE_SCHEMA, "journal", -1), mode,
										 flags | RVR_MISSING_OK, NULL, NULL);

	return registry_store_is_current() ? table : InvalidOid;
}

static bool
begin_transaction(int lock_flags)
{
	bool locked;

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	locked = OidIsValid(lock_table(RowExclusiveLock, lock_flags));
	SPI_connect();
	PushActiveSnapshot(GetTransactionSnapshot());
	return locked;
}

/* Begin a transaction. If the extension is gone the table may be its successor's, so exit. */
void
rows_begin_transaction(void)
{
	if (begin_transaction(0) || registry_store_is_current())
		return;
	registry_sweep();
	proc_exit(0);
}

/* Begin a transaction, and tell whether it can write the table without waiting. */
bool
rows_try_begin_transaction(void)
{
	return begin_transaction(RVR_SKIP_LOCKED);
}

/* Wait for any restore into the table to finish, and keep others out until the commit. */
void
rows_await_restore(void)
{
	(void) lock_table(ShareRowExclusiveLock, 0);
}

void
rows_commit_transaction(void)
{
	PopActiveSnapshot();
	SPI_finish();
	CommitTransactionCommand();
}

/* Every statement is given two parameters, whether it uses them or not. */
static SPIPlanPtr
plan_of(Statement which)
{
	static SPIPlanPtr plans[STATEMENTS];

	if (plans[which] == NULL)
	{
		Oid types[] = {INT8OID, which == INSERT_ROW ? BYTEAOID : INT8OID};
		SPIPlanPtr plan =
			SPI_prepare_cursor(statements[which], lengthof(types), types, CURSOR_OPT_GENERIC_PLAN);

		SPI_keepplan(plan);
		plans[which] = plan;
	}
	return plans[which];
}

static uint64
execute(Statement which, Datum first, Datum second)
{
	Datum arguments[] = {first, second};

	if (SPI_execute_plan(plan_of(which), arguments, NULL, false, 0) < 0)
		elog(ERROR, "could not execute \"%s\"", statements[which]);
	return SPI_processed;
}

static pg_crc32c
checksum_of(int64 id, const char *data, size_t len)
{
	pg_crc32c checksum;

	INIT_CRC32C(checksum);
	COMP_CRC32C(checksum, &id, sizeof(id));
	COMP_CRC32C(checksum, data + sizeof(pg_crc32c), len - sizeof(pg_crc32c));
	FIN_CRC32C(checksum);
	return checksum;
}

void
rows_raise_damage(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("row " INT64_FORMAT " of tenure.journal %s", reading_id, problem),
			errhint("Restore the table from a backup, or empty it to start with no state."));
}

static Datum
column_of(SPITupleTable *result, uint64 i, int column)
{
	bool is_null;
	Datum value = SPI_getbinval(result->vals[i], result->tupdesc, column, &is_null);

	if (is_null || SPI_gettypeid(result->tupdesc, column) != (column == 1 ? INT8OID : BYTEAOID))
		rows_raise_damage("has a null or altered column");
	return value;
}

/* Check a result's row, and return its part of the stream. */
static Bytes
unpack_row(SPITupleTable *result, uint64 i, RowHeader *header)
{
	bytea *value = DatumGetByteaPP(column_of(result, i, 2));
	const char *data = VARDATA_ANY(value);
	size_t len = VARSIZE_ANY_EXHDR(value);

	if (len < sizeof(RowHeader))
		rows_raise_damage("is too short");
	memcpy(header, data, sizeof(RowHeader));
	if (header->checksum != checksum_of(reading_id, data, len))
		rows_raise_damage("has a wrong checksum");
	if (header->format != JOURNAL_FORMAT)
		rows_raise_damage("is in an unknown format");
	return (Bytes){data + sizeof(RowHeader), (int) (len - sizeof(RowHeader))};
}

static void
find_oldest(int64 from)
{
	oldest_id = execute(SELECT_FIRST, Int64GetDatum(from), 0) > 0
					? DatumGetInt64(column_of(SPI_tuptable, 0, 1))
					: next_id;
}

/* Get ready to append, and read the last row's header if there is one. */
bool
rows_find_end(RowHeader *last)
{
	if (execute(SELECT_LAST, 0, 0) == 0)
		return false;
	reading_id = DatumGetInt64(column_of(SPI_tuptable, 0, 1));
	(void) unpack_row(SPI_tuptable, 0, last);
	next_id = reading_id + 1;
	find_oldest(PG_INT64_MIN);
	return true;
}

static void
replay_row(SPITupleTable *result, uint64 i, StringInfo stream, RecordReader read)
{
	RowHeader header;
	Record record;
	Bytes part;

	if (DatumGetInt64(column_of(result, i, 1)) != reading_id)
		rows_raise_damage("is missing");
	part = unpack_row(result, i, &header);
	appendBinaryStringInfo(stream, part.data, part.len);
	while (record_next(stream, &record))
		read(&record, &header);
	if (stream->cursor > 0)
	{
		stream->len -= stream->cursor;
		memmove(stream->data, stream->data + stream->cursor, stream->len);
		stream->cursor = 0;
	}
	pg_atomic_fetch_add_u64(&store->journal.table_bytes,
							part.len + sizeof(RowHeader) + ROW_OVERHEAD);
	reading_id++;
}

/* Pass every record from a row on to a function. What that allocates is freed. */
void
rows_replay(int64 first_row, RecordReader read)
{
	Datum arguments[2] = {Int64GetDatum(first_row)};
	Portal cursor = SPI_cursor_open(NULL, plan_of(SELECT_ROWS), arguments, NULL, false);
	StringInfoData stream;

	initStringInfo(&stream);
	reading_id = first_row;
	pg_atomic_write_u64(&store->journal.table_bytes, 0);
	for (SPI_cursor_fetch(cursor, true, ROWS_PER_FETCH); SPI_processed > 0;
		 SPI_cursor_fetch(cursor, true, ROWS_PER_FETCH))
	{
		SPITupleTable *result = SPI_tuptable;
		MemoryContext outer = MemoryContextSwitchTo(result->tuptabcxt);

		for (uint64 i = 0; i < result->numvals; i++)
			replay_row(result, i, &stream, read);
		MemoryContextSwitchTo(outer);
		SPI_freetuptable(result);
	}
	SPI_cursor_close(cursor);
	if (stream.len > 0 || reading_id != next_id)
		rows_raise_damage("is missing");
}

int64
rows_next_id(void)
{
	return next_id;
}

/* Start a commit's rows. */
void
rows_open(const RowHeader *header)
{
	memcpy((char *) &row + VARHDRSZ, header, sizeof(RowHeader));
	row_fill = 0;
	written_rows = 0;
	written_bytes = 0;
}

static void
insert_row(void)
{
	size_t len = sizeof(RowHeader) + row_fill;

	SET_VARSIZE(&row, VARHDRSZ + len);
	row.header.checksum = checksum_of(next_id, (char *) &row + VARHDRSZ, len);
	if (execute(INSERT_ROW, Int64GetDatum(next_id), PointerGetDatum(&row)) != 1)
		elog(ERROR, "a trigger or rule has suppressed a row of tenure.journal");
	next_id++;
	written_rows++;
	written_bytes += (int64) len + ROW_OVERHEAD;
	row_fill = 0;
}

void
rows_write(const void *data, size_t len)
{
	while (len > 0)
	{
		size_t part;

		if (row_fill == sizeof(row.stream))
			insert_row();
		part = Min(len, sizeof(row.stream) - row_fill);
		memcpy(row.stream + row_fill, data, part);
		row_fill += part;
		data = (const char *) data + part;
		len -= part;
	}
}

/* Finish a commit's rows, of which there is at least one, and return their size. */
int64
rows_close(void)
{
	insert_row();
	return written_bytes;
}

bool
rows_have_garbage(int64 first_row)
{
	return oldest_id < first_row;
}

/*
 * Delete a slice of the rows that replay no longer needs: more than were just written, so that the
 * garbage shrinks, and many if nobody is waiting. TRUNCATE would leave a running pg_dump with
 * nothing to dump.
 */
void
rows_delete_garbage(int64 first_row, bool idle)
{
	int64 end;

	if (!rows_have_garbage(first_row))
		return;
	end = Min(first_row,
			  oldest_id + (idle ? ROWS_PER_IDLE_DELETE : ROWS_PER_DELETE) + 2 * written_rows);
	if (execute(DELETE_ROWS, Int64GetDatum(oldest_id), Int64GetDatum(end)) > 0)
		oldest_id = end;
	else
		find_oldest(end);
}
