/*
 * The journal's format. Changing anything here changes what users have stored.
 *
 * Rows have consecutive ids. Each holds a RowHeader and the next bytes of one stream of records,
 * and each commit ends on a record's end. A record gives the whole state of one thing or removes
 * it, so replaying some of them twice does no harm. Numbers are in the server's byte order, and
 * times are on the store's clock.
 */
#ifndef TENURE_RECORD_H
#define TENURE_RECORD_H

#include "lib/stringinfo.h"
#include "port/pg_crc32c.h"

#include "store/store.h"

#define JOURNAL_FORMAT 0x746e0001

/* The last row's header is the horizon, which bounds what a crash can have forgotten. */
typedef struct RowHeader
{
	pg_crc32c checksum; /* of the row's id and the rest of its data */
	uint32 format;
	uint64 system;
	Oid database;
	uint32 timeline;
	int64 first_row; /* where replay starts */
	Moment clock;
	int64 wall;	   /* the wall clock at that moment */
	int64 ceiling; /* on tokens */
	int32 encoding;
	uint32 reserved;
} RowHeader;

typedef enum RecordType
{
	RECORD_NAMESPACE = 1, /* NamespaceRecord */
	RECORD_LOAD,		  /* LoadRecord */
	RECORD_LEASE,		  /* key, LeaseRecord, owner */
	RECORD_LEASE_END,	  /* key, token */
	RECORD_KEY,			  /* key, KeyRecord, lease's key, value */
	RECORD_KEY_END,		  /* key */
	RECORD_EVENT,		  /* key, EventRecord, owner; never in the table */
} RecordType;

typedef struct __attribute__((packed)) RecordHeader
{
	uint8 type;
	uint16 slot;
	uint32 stamp; /* of the namespace; a record with an older one is void */
	uint16 key_len;
	uint32 body_len;
} RecordHeader;

typedef struct NamespaceRecord
{
	NamespaceDef def;
	Moment cover;
	int64 longest_ttl;
	NameData role_name; /* finds the role in another cluster */
} NamespaceRecord;

/* Marks where the store was loaded, so that each later load extends the leases before it alike. */
typedef struct LoadRecord
{
	Moment horizon;
	int64 skew;
	int64 voids_brief_leases;
} LoadRecord;

#define LEASE_RECORD_SHARED 0x01
#define LEASE_RECORD_RELEASED 0x02
#define LEASE_RECORD_LOADED 0x04

typedef struct __attribute__((packed)) LeaseRecord
{
	int64 token;
	Moment deadline;
	int64 granted_ms;
	uint16 brief_ttl_ms;
	uint8 flags;
} LeaseRecord;

typedef struct __attribute__((packed)) KeyRecord
{
	int64 until; /* the deadline, or the token if it is attached */
	uint16 lease_len;
	uint8 binary;
} KeyRecord;

typedef enum Event
{
	EVENT_GRANT,
	EVENT_TRANSFER,
	EVENT_RELEASE,
	EVENT_EXPIRY,
	EVENT_RESET,
} Event;

typedef struct __attribute__((packed)) EventRecord
{
	int64 token;
	uint8 event;
} EventRecord;

/* A record as it is read. */
typedef struct Record
{
	RecordHeader header;
	Bytes key;
	Bytes body;
} Record;

/* Read the next record from a stream, unless that ends first. */
static inline bool
record_next(StringInfo stream, Record *record)
{
	const char *at = stream->data + stream->cursor;
	size_t left = stream->len - stream->cursor;
	size_t size;

	if (left < sizeof(RecordHeader))
		return false;
	memcpy(&record->header, at, sizeof(RecordHeader));
	size = sizeof(RecordHeader) + record->header.key_len + record->header.body_len;
	if (left < size)
		return false;
	record->key = (Bytes){at + sizeof(RecordHeader), record->header.key_len};
	record->body = (Bytes){record->key.data + record->key.len, (int) record->header.body_len};
	stream->cursor += (int) size;
	return true;
}

#endif
