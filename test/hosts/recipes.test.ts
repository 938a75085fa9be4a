import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { PROJECT, Sandbox } from '../support/sandbox.ts';
import { claimsOf } from '../support/snapshot.ts';

const manual = readFileSync(join(PROJECT, 'docs/hosts.md'), 'utf8');
const recipeUnder = (heading) => manual.split(`### ${heading}\n`)[1].match(/```sh\n([\s\S]*?)```/)[1];

const KINDS = [
  {
    heading: 'git clone --shared',
    program: 'git',
    create: 'git init -q; echo .env > .gitignore; git add -A; git commit -qm first',
  },
  {
    heading: 'Mercurial',
    program: 'hg',
    package: 'mercurial',
    create:
      "hg init; printf 'syntax: glob\\n.env\\n.env.worktree\\n' > .hgignore; hg commit -Aqm first -u test",
  },
  {
    heading: 'SVN',
    program: 'svn',
    package: 'subversion',
    create: `svnadmin create ~/server; svn checkout -q file://$HOME/server .; svn add -q worktree.env.yaml
      svn propset svn:ignore "$(printf '.env\\n.env.worktree')" .; svn commit -qm first`,
  },
];

for (const { heading, program, package: name, create } of KINDS) {
  const isMissing = lacks(findProgram(program), `${program} (Debian: ${name})`);
  test.skipIf(isMissing)(`the manual's recipe for ${heading} gives a ready copy`, async () => {
    const sandbox = new Sandbox();
    const main = sandbox.at('home/code/shop');
    main.write({ '.env': 'PORT=3000\nKEY=1\n', 'worktree.env.yaml': 'setup: [echo $PORT > $HOME/port]\n' });
    const made = await main.exec('sh', ['-ec', `${create}\ncd\n${recipeUnder(heading)}`]);
    expect(made.status, made.stderr).toBe(0);

    const copy = sandbox.at('home/code/shop-auth');
    const { state, ports } = (await copy.json(['status'])).worktree;
    expect([state, copy.values()]).toEqual(['ready', { PORT: String(ports.PORT), KEY: '1' }]);
    expect(sandbox.read('home/port')).toBe(`${ports.PORT}\n`);
    expect((await copy.exec(program, program === 'git' ? ['status', '-s'] : ['status'])).stdout).toBe('');
    await copy.ok(['down']);
    expect([claimsOf(sandbox), main.values().PORT]).toEqual([{}, '3000']);
  });
}
