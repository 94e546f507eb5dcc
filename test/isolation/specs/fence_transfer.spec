# Every order of a fenced write, its commit, a transfer and a transfer back. The write stays only
# if the commit comes first: the owner's second term does not revive its first token.

setup
{
	CREATE TABLE term AS SELECT tenure.acquire('transfer', 'a', '1h') AS token;
	CREATE TABLE ledger (entry text);
}

teardown
{
	DROP TABLE term, ledger;
	DO $$BEGIN PERFORM tenure.force_release('transfer'); END$$;
}

session holder
setup { BEGIN; }
step fence { INSERT INTO ledger SELECT 'a' FROM term WHERE tenure.fence('transfer', token); }
step commit { COMMIT; }

session other
step transfer { SELECT tenure.transfer('transfer', 'a', 'b', '1h') > token AS moved FROM term; }
step back { SELECT tenure.transfer('transfer', 'b', 'a', '1h') > token AS moved FROM term; }
teardown
{
	SELECT (SELECT string_agg(owner, ' ') FROM tenure.inspect('transfer')) AS holder,
		(SELECT count(*) FROM ledger) AS writes;
}
