import { readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacksCompose, modelOf } from '../support/compose.ts';
import { Sandbox } from '../support/sandbox.ts';
import { filesOf, journalsOf, recoverableOf, snapshot } from '../support/snapshot.ts';
import { configured, itemsIn, lacksServers, seed, smallProject, useServers } from './support/scenes.ts';

const BRANCHES = ['$(touch${IFS}ran)', '`id`;x|y&z>ran', 'it\'s"so";drop--', 'фича/日本語', 'a#b{c}%s!'];
const PLACES = [
  'with space',
  '-dash',
  "it's",
  'say "so" $(touch ran) `id`',
  'line\nbreak',
  'a*[b]?\\c',
  '日本語 #: é',
];

const foundIn = (folder, name) =>
  readdirSync(folder, { recursive: true }).filter((path) => path.split('/').at(-1) === name);

describe.skipIf(lacksServers())('text stays text', () => {
  const servers = useServers();
  const RECORD = 'printf %s "$WT_NAME|$WT_PATH|$WT_MAIN" > "$HOME/seen"';

  test.each(BRANCHES)('in the branch %j, through the shell and SQL', async (branch) => {
    const { repo, sandbox, look } = await smallProject(servers, { setup: [RECORD], teardown: [RECORD] });
    const before = await look();
    const { path, worktree } = await repo.json(['new', branch]);
    expect(sandbox.read('home/seen')).toBe(`${branch}|${path}|${repo.path}`);
    expect(await itemsIn(servers.postgres, worktree.databases.DATABASE_URL)).toEqual(['from main']);
    const tree = repo.at(`../shop.worktrees/${branch}`);
    await tree.exec('sh', ['-c', '. ./.env.worktree; eval "$(wt-env env --format sh)"']);
    expect(foundIn(sandbox.path, 'ran')).toEqual([]);
    await repo.ok(['rm', branch]);
    expect(await look()).toEqual(before);
  });

  test('in a database whose name needs quoting', async () => {
    await seed(servers);
    const name = 'x"; drop database shop; -- \'é';
    await servers.postgres.query('postgres', `create database "${name.replaceAll('"', '""')}" template shop`);
    const repo = configured(
      {},
      { '.env': `DATABASE_URL=${servers.postgres.url(name).replaceAll("'", '%27')}\n` },
    );
    const { worktree } = await repo.json(['new', 'login']);
    expect(await itemsIn(servers.postgres, worktree.databases.DATABASE_URL)).toEqual(['from main']);
    await repo.ok(['rm', 'login']);
    expect(await servers.postgres.databases()).toEqual(['shop', name]);
  });
});

describe.skipIf(lacksCompose())('text stays text', () => {
  test.each(PLACES)('in repositories, worktrees and files named %j', async (name) => {
    // Compose itself reads no file whose path has a line break.
    const hasStack = !name.includes('\n');
    const sandbox = new Sandbox();
    const repo = sandbox.repository(
      {
        '.gitignore': '.env\n*.log\n',
        'worktree.env.yaml': {
          compose: hasStack && {},
          include: ['.env', '*.log', '*.key'],
          symlink: [`${name}.models`],
          setup: ['printf %s "$WT_PATH" > "$HOME/seen"'],
        },
        'compose.yaml': {
          services: {
            web: {
              image: 'x',
              ports: ['8080:80'],
              environment: { NOTE: `http://localhost:8080/${name.replaceAll('$', '$$$$')}` },
            },
          },
        },
      },
      { '.env': 'PORT=3000\n' },
      `${name}/shop ${name}`,
    );
    const tree = repo.addWorktree('login', sandbox.file(`trees/${name}`));
    // The branch does not ignore these, so their names go through exclude files.
    repo
      .commit({ '.gitignore': '.env\n*.log\n*.key\n*.models\n' })
      .write({ [`${name}/${name}.key`]: 'key', [`${name}.models/weights`]: 'w' });
    const before = await snapshot(repo);
    await tree.ok(['up']);
    expect([
      sandbox.read('home/seen'),
      tree.read(`${name}/${name}.key`),
      tree.read(`${name}.models/weights`),
    ]).toEqual([tree.path, 'key', 'w']);
    expect(tree.git('status', '--porcelain')).toBe('');
    if (hasStack) {
      const { ports, environment } = (await modelOf(tree)).services.web;
      expect(environment.NOTE.replaceAll('$$', '$')).toBe(`http://localhost:${ports[0].published}/${name}`);
      expect(ports[0].published).not.toBe('8080');
    }
    const sourced = await tree.exec('sh', [
      '-c',
      '. ./.env.worktree; eval "$(wt-env env --format sh)"; printf %s "$WT_PATH"',
    ]);
    expect(sourced.stdout).toBe(tree.path);
    await tree.ok(['down']);
    expect(await snapshot(repo)).toEqual(before);
    await tree.write({ [`${name}.log`]: 'note' }).ok(['rm', '.']);
    await sandbox.settle();
    expect([recoverableOf(sandbox), foundIn(sandbox.path, 'ran'), tree.has('.')]).toEqual([
      ['note'],
      [],
      false,
    ]);
  });
});

describe('a link that leads out of the worktree', () => {
  function scene() {
    const repo = configured(
      { include: ['.env', 'secrets/'], symlink: ['app/models.log'] },
      { 'app/.env': 'PORT=3000\n', 'app/secrets/key': 'key', 'app/models.log/weights': 'weights' },
    );
    // Whatever wt-env would write or delete through the link has its twin out there.
    const outside = repo.sandbox
      .at('outside')
      .write({ '.env': 'PORT=3000\n', 'secrets/key': 'key', 'code.js': 'outside' });
    symlinkSync(repo.file('app/models.log'), outside.file('models.log'));
    const files = filesOf(outside.path);
    const link = (tree, path, target = outside.path) => {
      rmSync(tree.file(path), { recursive: true, force: true });
      symlinkSync(target, tree.file(path));
      return tree;
    };
    return { repo, outside, link, isUntouched: () => expect(filesOf(outside.path)).toEqual(files) };
  }

  test.each([
    ['app', '.'],
    ['.env', '.env'],
    ['.env.worktree', '.env'],
    ['.env.local', 'absent'],
    ['node_modules', '.'],
  ])('committed as %s, leads no write or delete there', async (path, target) => {
    const { repo, outside, link, isUntouched } = scene();
    const tree = link(repo.addWorktree('login'), path, outside.file(target));
    tree.git('add', '--force', path);
    tree.commit();
    for (const args of [['up'], ['down'], ['up'], ['rm', '.']]) {
      await tree.wt(args);
      isUntouched();
    }
    await repo.sandbox.settle();
    expect(tree.has('.')).toBe(false);
    isUntouched();
  });

  test('that replaces a directory after up is not followed by down', async () => {
    const { repo, link, isUntouched } = scene();
    await link(await repo.provision('login'), 'app')
      .commit()
      .ok(['down']);
    isUntouched();
  });

  test('that replaces a tracked directory is not followed by rm --force', async () => {
    const { repo, link, isUntouched } = scene();
    repo.commit({ 'app/code.js': 'tracked' });
    await link(await repo.provision('login'), 'app').ok(['rm', '--force', '.']);
    await repo.sandbox.settle();
    isUntouched();
  });
});

describe.skipIf(lacksServers())('under a umask that hides nothing', () => {
  const servers = useServers();

  test('every file of ours with a password in it, and the state directory, is for the owner alone', async () => {
    const { repo, sandbox } = await smallProject(servers);
    const tree = repo.addWorktree('login');
    const wt = async (command) =>
      expect(await tree.exec('sh', ['-c', `umask 0; ${command}`])).toMatchObject({ status: 0 });
    const withSecrets = () =>
      readdirSync(sandbox.path, { recursive: true })
        // All tests share the bytecode, so its files come and go.
        .filter((path) => !path.startsWith('home/.cache/wt-env'))
        .filter((path) => statSync(sandbox.file(path)).isFile() && sandbox.read(path).includes('s3cret'))
        .map((path) => sandbox.file(path));
    const isOpen = (path) => (statSync(path).mode & 0o077) !== 0;

    // A copy keeps its original's mode.
    await wt(`chmod 600 "${repo.file('.env')}"; wt-env up`);
    expect(withSecrets()).toEqual(
      expect.arrayContaining([tree.file('.env.worktree'), ...journalsOf(sandbox)]),
    );
    expect(withSecrets().filter(isOpen)).toEqual([]);
    await wt('echo MINE=1 >> .env; wt-env down');
    expect(withSecrets().filter(isOpen)).toEqual([]);
    await wt('wt-env rm .');
    // The directory is deleted in the background, and its files would vanish under the search.
    await sandbox.settle();
    const inState = ['.', 'registry.json', 'journals', 'removed'].map((path) => join(sandbox.state, path));
    expect([...withSecrets(), ...inState].filter(isOpen)).toEqual([]);
  });
});
