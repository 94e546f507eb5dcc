# A lease that another session ends fails the fence or the commit, whichever comes next, even if
# its owner has the key again by then.

setup
{
	CREATE TABLE term AS SELECT tenure.acquire('ended', 'a', '1h') AS token;
	CREATE TABLE ledger (entry text);
}

teardown
{
	DROP TABLE term, ledger;
	DO $$BEGIN PERFORM tenure.force_release('ended'); END$$;
}

session holder
setup { BEGIN; }
step fence { INSERT INTO ledger SELECT 'a' FROM term WHERE tenure.fence('ended', token); }
step commit { COMMIT; }

session other
step force { SELECT tenure.force_release('ended'); }
step release { SELECT tenure.release('ended', 'a'); }
step linger { SELECT tenure.release('ended', 'a', hold_at_least => '1h'); }
step reset { SELECT tenure.reset(); }
step renew { SELECT tenure.renew('ended', 'a', '2h'); }
step retake { SELECT tenure.acquire('ended', 'a', '1h') > token AS taken FROM term; }
teardown
{
	SELECT (SELECT string_agg(owner, ' ') FROM tenure.inspect('ended')) AS holder,
		(SELECT count(*) FROM ledger) AS writes;
}

permutation force fence commit
permutation fence force commit
permutation fence commit force
permutation force retake fence commit
permutation force fence retake commit
permutation fence force retake commit

permutation release fence commit
permutation fence release commit
permutation linger fence commit
permutation fence linger commit
permutation reset fence commit
permutation fence reset retake commit

# A renewal ends nothing.
permutation fence renew commit
