import { expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';

test.each(['down', 'rm --force .', 'db reset'])(
  "`%s` inside the worktree's own setup or teardown fails instead of waiting for ever",
  async (command) => {
    const call = (log) => `'wt-env ${command} 2> ../${log}; echo "exit $?" >> ../${log}'`;
    const config = `setup: [${call('setup.log')}]\nteardown: [${call('teardown.log')}]`;
    const tree = await tempRepo({ 'worktree.env.yaml': config }).provision('auth');
    expect(tree.has('.env.worktree')).toBe(true);
    await tree.ok(['down']);
    for (const log of ['../setup.log', '../teardown.log'])
      expect(tree.read(log)).toMatch(/from inside its own install, `setup` or `teardown` command.*exit 1/s);
  },
);
