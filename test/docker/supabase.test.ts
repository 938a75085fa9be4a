import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { engineContents, lacksEngine, repoWithEngine, sh } from '../support/compose.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { install } from '../tools/support.ts';

const program = findProgram('supabase', [
  join(process.env.WT_ENV_TEST_MANAGERS ?? '', 'supabase/node_modules/.bin'),
]);

/** What `supabase start` would leave, with a stand-in for its images. */
const stack = (id) => {
  const label = `--label com.supabase.cli.project=${id}`;
  return `docker network create ${label} supabase_network_${id} && docker volume create ${label} supabase_db_${id} &&
    docker run -d ${label} --name supabase_db_${id} --network supabase_network_${id} -v supabase_db_${id}:/data \
      --stop-signal KILL busybox:local sleep 9000`;
};

test.skipIf(lacksEngine() || lacks(program, 'the Supabase CLI (npm: supabase)'))(
  "the real CLI resets and stops only the worktree's stack, and rm removes exactly that",
  async () => {
    const repo = repoWithEngine(
      { 'supabase/.gitignore': '.temp\n', 'supabase/config.toml': 'project_id = "basalt"\n' },
      {},
      'basalt',
    );
    install(repo.sandbox, 'supabase', program);
    repo.sandbox.env.DO_NOT_TRACK = '1';
    // Other test files share the engine.
    const engine = async () => (await engineContents(repo)).filter((entry) => entry.includes('basalt'));
    await sh(repo, `${stack('basalt')} && docker exec supabase_db_basalt touch /data/from-main`);
    onTestFinished(() => sh(repo, 'supabase stop --no-backup'));
    const before = await engine();

    const tree = await repo.provision('login');
    const { SUPABASE_PROJECT_ID: id, SUPABASE_DB_PORT: port } = tree.values('supabase/.env');
    // The worktree's stack is not running yet, and the main checkout's is not taken for it.
    expect((await tree.exec('supabase', ['db', 'reset'])).status).toBe(1);
    await sh(tree, stack(id));
    expect(await sh(tree, 'supabase status -o env')).toContain(`@127.0.0.1:${port}/postgres`);
    await sh(tree.at('supabase'), 'supabase stop --no-backup');
    expect(await engine()).toEqual(before);

    await sh(
      tree,
      `${stack(id)} && rm supabase/.env && SUPABASE_PROJECT_ID=basalt wt-env run -- supabase stop`,
    );
    expect(await engine()).toEqual([...before, `supabase_db_${id}`]);

    await sh(tree, stack(id));
    await repo.ok(['rm', 'login']);
    expect(await engine()).toEqual(before);
    expect(await sh(repo, 'docker exec supabase_db_basalt ls /data')).toBe('from-main');
  },
  300_000,
);
