import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Sandbox } from '../../support/sandbox.ts';
import { filesOf, journalsOf, snapshot } from '../../support/snapshot.ts';
import { contentsOf, marksIn, seed } from './scenes.ts';

const STACK = { web: { image: 'x', ports: ['8080:80'] }, mail: { image: 'x' } };

/** Each fixture carries a copy of this, so changing it leaves the older ones as they are. */
const PROJECT = {
  tracked: {
    '.gitignore': '.env\n.env.local\n.env.test\nsecrets/\nmodels/\nnode_modules/\n*.db\n',
    'docs/outside-the-cone.md': 'docs\n',
    'compose.yaml': { services: STACK },
    'worktree.env.yaml': {
      include: ['.env', 'secrets/'],
      sparse: ['packages'],
      symlink: ['models'],
      compose: { shared: ['mail'] },
      install: 'mkdir node_modules && echo installed > node_modules/tool',
      setup: ['true'],
      teardown: ['echo "$DATABASE_URL" > "$HOME/torn-down"'],
    },
    'package.json': {},
  },
  local: {
    '.env': 'PORT=3000\nQUEUE_URL=file:./queue.db\n',
    'queue.db': '',
    'secrets/key': 'key',
    'models/weights': 'weights',
  },
  // The journal has a digest of each copied env file, so the servers' changing ports stand in one that is found.
  found: { '.env.local': 'DATABASE_URL={{POSTGRES}}shop\nREDIS_URL={{REDIS}}0\n' },
};

/** What differs from one machine to the next, and the marker that a fixture has in its place. */
const placesOf = (sandbox, { postgres, redis }) => [
  [sandbox.path, '{{SANDBOX}}'],
  [postgres.url(''), '{{POSTGRES}}'],
  [redis.url(''), '{{REDIS}}'],
  [new RegExp(`\\b${postgres.port}\\b`, 'g'), '{{POSTGRES_PORT}}', postgres.port],
  [new RegExp(`\\b${redis.port}\\b`, 'g'), '{{REDIS_PORT}}', redis.port],
];

async function build(project, servers) {
  await seed(servers);
  const sandbox = new Sandbox();
  const places = placesOf(sandbox, servers);
  const fill = (text) =>
    places.reduce((result, [from, marker, value]) => result.replaceAll(marker, value ?? from), text);
  const blank = (text) => places.reduce((result, [from, marker]) => result.replaceAll(from, marker), text);
  const repo = sandbox.repository(project.tracked, project.local);
  const tree = repo.addWorktree('login').write(JSON.parse(fill(JSON.stringify(project.found))));
  return { sandbox, repo, tree, fill, blank, look: () => snapshot(repo, contentsOf(servers)) };
}

function filesIn(sandbox) {
  const files = { ...filesOf(sandbox.path, 'trees'), ...filesOf(sandbox.path, 'shop/.git') };
  return Object.entries(files).filter(([path]) => !/\/(index)?$/.test(path));
}

/** Runs this version's `up`, and saves everything that it wrote. */
export async function writeFixture(folder, servers) {
  const { sandbox, tree, blank } = await build(PROJECT, servers);
  const before = new Map(filesIn(sandbox));
  await tree.ok(['up']);
  const changed = filesIn(sandbox).filter(([path, content]) => before.get(path) !== content);
  const [journal] = journalsOf(sandbox);
  const [, slot] = await servers.redis.databases();
  const surroundings = {
    project: PROJECT,
    journal: journal.slice(sandbox.path.length + 1),
    files: Object.fromEntries(
      changed.map(([path, content]) => [path, path.endsWith('.db') ? '644 ' : content]),
    ),
    postgres: await servers.postgres.query(
      'postgres',
      "select datname as name, shobj_description(oid, 'pg_database') as mark from pg_database where datname like 'shop\\_%'",
    ),
    redis: [
      [slot, 'SET', 'cart', 'from main'],
      ...(await marksIn(servers.redis)).map((code) => [0, 'FUNCTION', 'LOAD', code]),
    ],
  };
  mkdirSync(folder);
  const save = (name, text) => writeFileSync(join(folder, `${name}.txt`), blank(text));
  save('journal.jsonl', readFileSync(journal, 'utf8'));
  save('registry.json', sandbox.read('state/wt-env/registry.json'));
  save('surroundings.json', `${JSON.stringify(surroundings, null, 2)}\n`);
}

/** A worktree as the fixture's version left it, and the snapshot from before that `up`. */
export async function loadFixture(folder, servers) {
  const read = (name) => readFileSync(join(folder, `${name}.txt`), 'utf8');
  const scene = await build(JSON.parse(read('surroundings.json')).project, servers);
  const { sandbox, tree, fill, look } = scene;
  const before = await look();
  const { journal, files, postgres, redis } = JSON.parse(fill(read('surroundings.json')));
  sandbox.write({
    [journal]: fill(read('journal.jsonl')),
    'state/wt-env/registry.json': fill(read('registry.json')),
  });
  for (const [path, content] of Object.entries(files)) {
    const [, mode, rest] = content.match(/^(\S+) (.*)/s);
    mkdirSync(dirname(sandbox.file(path)), { recursive: true });
    rmSync(sandbox.file(path), { force: true });
    if (mode === '->') symlinkSync(rest, sandbox.file(path));
    else writeFileSync(sandbox.file(path), rest, { encoding: 'latin1', mode: Number.parseInt(mode, 8) });
  }
  tree.git('sparse-checkout', 'reapply');
  for (const { name, mark } of postgres) {
    await servers.postgres.query('postgres', `create database ${name} template shop`);
    await servers.postgres.query('postgres', `comment on database ${name} is '${mark}'`);
  }
  for (const command of redis) await servers.redis.send(...command);
  return { ...scene, before };
}
