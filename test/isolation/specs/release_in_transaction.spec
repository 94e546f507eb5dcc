# A release in a transaction that has written or fenced frees the key when that transaction ends,
# or at the deadline. So the next holder sees what was written under the lease.

setup
{
	CREATE TABLE term AS SELECT tenure.acquire('deferred', 'a', '1h') AS token;
	CREATE TABLE ledger (entry text);
}

teardown
{
	DROP TABLE term, ledger;
	DO $$BEGIN PERFORM tenure.force_release('deferred'); END$$;
}

session holder
setup { BEGIN; }
step write { INSERT INTO ledger VALUES ('a'); }
step fence { SELECT tenure.fence('deferred', token) FROM term; }
step fence_to_end { SELECT tenure.fence('deferred', token, release_at_end => true) FROM term; }
step release { SELECT tenure.release('deferred', 'a'); }
step save { SAVEPOINT s; }
step undo { ROLLBACK TO s; }
step fail { SELECT 1 / 0; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session other
step take { SELECT tenure.acquire('deferred', 'b', '1h') > token AS taken FROM term; }
step renew { SELECT tenure.renew('deferred', 'a', '1h'); }
step transfer { SELECT tenure.transfer('deferred', 'a', 'b', '1h'); }
step fence_too { SELECT tenure.fence('deferred', token) FROM term; }
step expire { DO $$BEGIN PERFORM tenure.renew('deferred', 'a', '1ms'), pg_sleep(0.002); END$$; }
teardown
{
	SELECT (SELECT string_agg(owner, ' ') FROM tenure.inspect('deferred')) AS holder,
		(SELECT count(*) FROM ledger) AS writes;
}

# With nothing to protect, the key is free at once.
permutation release take commit

permutation write release take commit take
permutation write release take rollback take
permutation fence release write take commit take
permutation write save release undo take commit take

# Meanwhile the lease is of no use to anyone else.
permutation write release renew transfer fence_too commit

permutation fence_to_end write take commit take
permutation fence_to_end write take rollback take
permutation fence_to_end write fail take rollback

# Its end does not release the next holder's lease.
permutation fence_to_end write expire take commit
