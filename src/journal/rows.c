/*
 * Cuts the stream of records into checksummed rows, and joins it again.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "journal/rows.h"
#include "store/registry.h"

/* The largest value that leaves a row within one page of the default size. */
#define ROW_BYTES Min(BLCKSZ - 96, 8096)
#define ROW_OVERHEAD 56 /* tuple header, id and index entry */
#define ROWS_PER_FETCH 128
#define ROWS_PER_DELETE 64

typedef enum Statement
{
	INSERT_ROW,
	DELETE_ROWS,
	SELECT_ROWS,
	SELECT_FIRST,
	SELECT_LAST,
} Statement;

static struct
{
	const char *sql;
	int count;
	Oid types[2];
	SPIPlanPtr plan;
} statements[] = {
	[INSERT_ROW] = {"INSERT INTO tenure.journal (id, data) VALUES ($1, $2)",
					2,
					{INT8OID, BYTEAOID}},
	[DELETE_ROWS] = {"DELETE FROM tenure.journal WHERE id >= $1 AND id < $2",
					 2,
					 {INT8OID, INT8OID}},
	[SELECT_ROWS] = {"SELECT id, data FROM tenure.journal WHERE id >= $1 ORDER BY id",
					 1,
					 {INT8OID}},
	[SELECT_FIRST] = {"SELECT id FROM tenure.journal WHERE id >= $1 ORDER BY id LIMIT 1",
					  1,
					  {INT8OID}},
	[SELECT_LAST] = {"SELECT id, data FROM tenure.journal ORDER BY id DESC LIMIT 1"},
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

void
rows_begin_transaction(void)
{
	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	SPI_connect();
	PushActiveSnapshot(GetTransactionSnapshot());
}

void
rows_commit_transaction(void)
{
	PopActiveSnapshot();
	SPI_finish();
	CommitTransactionCommand();
}

/* Lock the table for writing, unless that takes waiting or the extension is gone. */
bool
rows_can_be_written(void)
{
	Oid table = get_relname_relid("journal", get_namespace_oid(TENURE_SCHEMA, true));

	return OidIsValid(table) && ConditionalLockRelationOid(table, RowExclusiveLock) &&
		   registry_store_is_current();
}

static SPIPlanPtr
plan_of(Statement which)
{
	if (statements[which].plan == NULL)
	{
		SPIPlanPtr plan = SPI_prepare_cursor(statements[which].sql, statements[which].count,
											 statements[which].types, CURSOR_OPT_GENERIC_PLAN);

		SPI_keepplan(plan);
		statements[which].plan = plan;
	}
	return statements[which].plan;
}

static uint64
execute(Statement which, Datum first, Datum second)
{
	Datum arguments[] = {first, second};

	if (SPI_execute_plan(plan_of(which), arguments, NULL, false, 0) < 0)
		elog(ERROR, "could not execute \"%s\"", statements[which].sql);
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
	Datum from = Int64GetDatum(first_row);
	Portal cursor = SPI_cursor_open(NULL, plan_of(SELECT_ROWS), &from, NULL, false);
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
 * garbage shrinks. TRUNCATE would leave a running pg_dump with nothing to dump.
 */
void
rows_delete_garbage(int64 first_row)
{
	int64 end;

	if (!rows_have_garbage(first_row))
		return;
	end = Min(first_row, oldest_id + ROWS_PER_DELETE + 2 * written_rows);
	if (execute(DELETE_ROWS, Int64GetDatum(oldest_id), Int64GetDatum(end)) > 0)
		oldest_id = end;
	else
		find_oldest(end);
}
