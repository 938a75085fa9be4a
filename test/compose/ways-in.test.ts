import { mkdirSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { lacksCompose, modelOf, publishedOf, sh } from '../support/compose.ts';
import { findProgram } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';

const STACK = 'name: pinned\nservices:\n  web: { image: x, container_name: web, ports: [8080:80] }\n';
const identityOf = (model) => [model.name, ...publishedOf(model.services.web)];
const expectedOf = ({ worktree }) => [worktree.composeProject, worktree.ports['web:80']];

/** Puts a `docker` of our own first on the PATH. */
const wrapDocker = (repo, script) => repo.sandbox.write({ 'bin/docker': `#!/bin/sh\n${script}\n` });

describe.skipIf(lacksCompose())('the ways into a stack', () => {
  test('are all isolated', async () => {
    const repo = tempRepo({ 'compose.yaml': STACK, 'src/a': '' }, { '.env': 'A=1\n' });
    const tree = repo.addWorktree('login');
    const expected = expectedOf(await tree.json(['up']));
    const script = 'docker-compose -f compose.yaml -f "$(wt-env compose override)"';
    for (const call of [
      'docker-compose',
      'wt-env compose',
      'wt-env compose -p pinned -f compose.yaml',
      script,
      'docker-compose --env-file .env --env-file .env.worktree',
      'wt-env run -- docker-compose',
    ]) {
      expect(identityOf(await modelOf(tree, call)), call).toEqual(expected);
    }
    expect(identityOf(await modelOf(tree.at('src')))).toEqual(expected);
    for (const call of ['wt-env compose', script])
      expect(await modelOf(repo, call)).toEqual(await modelOf(repo));
  });

  test('an edit is picked up and existing ports stay; each edit costs one `compose config`, and no edit none', async () => {
    const repo = tempRepo({
      'compose.yaml': `include: [more.yaml]\n${STACK}`,
      'more.yaml': 'services:\n  old: { image: x, ports: [8081:81] }\n',
    });
    wrapDocker(repo, `echo "$@" >>"$HOME/calls"; shift; exec docker-compose "$@"`);
    const configCalls = () => repo.sandbox.read('home/calls').match(/ config --format/g).length;
    const tree = repo.addWorktree('login');
    const expected = expectedOf(await tree.json(['up']));
    await tree.ok(['up']);
    await tree.ok(['run', '--', 'wt-env', 'compose', 'override']);
    expect(configCalls()).toBe(1);
    await tree
      .write({ 'more.yaml': 'services:\n  added: { image: x, ports: [8082:82] }\n' })
      .ok(['compose', 'override']);
    expect(configCalls()).toBe(2);
    const model = await modelOf(tree);
    expect([
      identityOf(model),
      Object.keys(model.services),
      publishedOf(model.services.added)[0] > 10080,
    ]).toEqual([expected, ['added', 'web'], true]);
  });

  test.each([
    [
      'COMPOSE_FILE',
      { 'base.yml': STACK, 'dev.yml': 'services: { web: { environment: [A=1] } }' },
      { '.env': 'COMPOSE_FILE=base.yml:dev.yml\n' },
      '.',
    ],
    [
      'compose.files',
      { 'ops/dev.yml': STACK, 'worktree.env.yaml': 'compose: { files: [ops/dev.yml] }' },
      {},
      '.',
    ],
    ['a subdirectory', { 'docker/docker-compose.yml': STACK }, {}, 'docker'],
    ['a tracked .env', { '.gitignore': '', '.env': 'A=1\n', 'compose.yaml': STACK }, {}, '.'],
    [
      'an own compose.override.yml',
      { 'compose.yaml': STACK, 'compose.override.yml': 'services: { web: { environment: [A=1] } }' },
      {},
      '.',
    ],
  ])('a bare call is isolated with %s', async (_name, tracked, local, directory) => {
    const tree = tempRepo(tracked, local).addWorktree('login');
    const report = await tree.json(['up']);
    expect(identityOf(await modelOf(tree.at(directory)))).toEqual(expectedOf(report));
    expect([report.shared, tree.git('status', '--porcelain'), (await tree.json(['up'])).changes]).toEqual([
      [],
      '',
      [],
    ]);
    await tree.ok(['down']);
    expect(tree.git('status', '--porcelain', '--ignored')).toBe('');
  });

  test('with an own compose.override.yml, up names the rename that isolates subdirectories too', async () => {
    const tree = tempRepo({
      'compose.yaml': STACK,
      'compose.override.yml': 'services: {}',
      'src/a': '',
    }).addWorktree('login');
    const [{ subject, detail }] = (await tree.json(['up'])).warnings;
    tree.git('mv', subject, detail);
    const report = await tree.json(['up']);
    expect(report.warnings).toEqual([]);
    expect(identityOf(await modelOf(tree.at('src')))).toEqual(expectedOf(report));
  });

  test('when the project tracks both its .env and its override, and fixes only ports, the summary says that a bare call is not', async () => {
    const tree = tempRepo({
      '.gitignore': '',
      '.env': 'A=1\n',
      'compose.yaml': STACK.replace('name: pinned\n', ''),
      'compose.override.yml': 'services: {}',
    }).addWorktree('login');
    const report = await tree.json(['up']);
    expect(report.shared).toMatchObject([{ kind: 'bare-compose', command: 'wt-env compose up' }]);
    for (const call of ['wt-env compose', 'docker-compose --env-file .env --env-file .env.worktree'])
      expect(identityOf(await modelOf(tree, call))).toEqual(expectedOf(report));
  });

  test("a script's -f file is found, and cannot name the main checkout's project even without `run`", async () => {
    const scripts = { 'stack:config': 'docker-compose -f docker/dev/compose.yml config --format json' };
    const tree = tempRepo({ 'docker/dev/compose.yml': STACK, 'package.json': { scripts } }).addWorktree(
      'login',
    );
    const report = await tree.json(['up']);
    const viaScript = async (prefix) =>
      identityOf(JSON.parse(await sh(tree, `${prefix} npm run --silent stack:config`)));
    expect([await viaScript(''), await viaScript('wt-env run --')]).toEqual([
      [report.worktree.composeProject, 8080],
      expectedOf(report),
    ]);
    expect([report.shared, report.warnings]).toEqual([
      [],
      [{ kind: 'compose-needs-run', subject: 'package.json' }],
    ]);
    const { shared } = await tree.write({ 'worktree.env.yaml': 'redirect: false\n' }).json(['up']);
    expect(shared).toContainEqual({ kind: 'compose-script', subject: 'package.json' });
  });

  test.each([
    ['docker-compose -f compose.yaml down -v', 'docker-compose -f compose.yaml'],
    ['docker-compose -p pinned down', 'docker-compose -p pinned'],
  ])(
    "`%s` in a script could harm the main checkout's stack, so it runs only through wt-env",
    async (reset, call) => {
      const compose = `${STACK}  db: { image: x, volumes: [data:/data] }\nvolumes: { data: { name: shop-data } }\n`;
      const tree = tempRepo({
        'compose.yaml': compose,
        'package.json': { scripts: { reset, show: `${call} config --format json` } },
      }).addWorktree('login');
      const report = await tree.json(['up']);
      expect(await tree.exec('npm', ['run', 'reset'])).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('could harm the stack of the main checkout'),
      });
      expect(identityOf(await modelOf(tree))).toEqual(expectedOf(report));
      const model = JSON.parse(await sh(tree, 'wt-env run -- npm run --silent show'));
      expect([identityOf(model), model.volumes.data.name]).toEqual([
        expectedOf(report),
        `${model.name}_data`,
      ]);
      // Scripts such as Sail's read the file that holds the guard.
      await sh(tree, 'npm_lifecycle_event=x; . ./.env');
    },
  );
});

describe('without a usable Compose', () => {
  const shop = (files) => tempRepo({ 'compose.yaml': STACK, ...files }, { '.env': 'PORT=3000\n' });

  test('missing: the other steps finish, and the message says what to install', async () => {
    const repo = shop();
    mkdirSync(repo.sandbox.file('few'));
    symlinkSync(findProgram('git'), repo.sandbox.file('few/git'));
    const env = { PATH: repo.sandbox.file('few') };
    const tree = repo.addWorktree('login');
    expect((await tree.ok(['up'], { env })).stderr).toContain('Install Docker with Compose 2.24.4');
    expect(tree.values().PORT).not.toBe('3000');
    expect(
      (await tree.write({ 'worktree.env.yaml': 'compose: { start: true }' }).wt(['up'], { env })).status,
    ).toBe(1);
    await tree.ok(['down'], { env });
  });

  test('too old: the other steps finish, and the message says what to install', async () => {
    const repo = shop();
    wrapDocker(repo, 'echo 2.20.3');
    const tree = repo.addWorktree('login');
    expect(await tree.wt(['up'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/2\.20\.3 is too old.*2\.24\.4/s),
    });
    expect(tree.values().PORT).not.toBe('3000');
  });

  test.skipIf(lacksCompose())("an invalid file gets Compose's own message", async () => {
    const tree = shop({ 'compose.yaml': 'services:\n  web: { imgae: x }\n' }).addWorktree('login');
    expect(await tree.wt(['up'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/imgae.* not allowed/),
    });
  });
});
