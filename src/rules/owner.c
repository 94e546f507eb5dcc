#include "postgres.h"

#include "common/hashfn.h"

#include "rules/owner.h"

/* Decide where an owner goes. The answer holds until a grant with another owner comes or goes. */
OwnerCode
owner_code(const Partition *partition, Bytes owner)
{
	uint32 place = hash_bytes((const unsigned char *) owner.data, owner.len) % KNOWN_OWNERS;
	const KnownOwner *known = &partition->owners[place];

	if (known->grants == 0 ? owner.len <= (int) sizeof(known->bytes)
						   : bytes_equal((Bytes){known->bytes, known->len}, owner))
		return MAX_OWNER_BYTES + 1 + place;
	return owner.len;
}

void
owner_store(Partition *partition, OwnerCode code, Bytes owner, char *in_entry)
{
	KnownOwner *known;

	if (owner_is_in_entry(code))
	{
		memcpy(in_entry, owner.data, owner.len);
		return;
	}
	known = &partition->owners[owner_place(code)];
	if (known->grants++ == 0)
	{
		known->len = owner.len;
		memcpy(known->bytes, owner.data, owner.len);
	}
}

void
owner_forget(Partition *partition, OwnerCode code)
{
	if (!owner_is_in_entry(code))
		partition->owners[owner_place(code)].grants--;
}
