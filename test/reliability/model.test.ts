import { appendFileSync, renameSync, rmSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pageAt, SERVER } from '../start/support.ts';
import { Checkout } from '../support/sandbox.ts';
import { claimsOf, filesOf, recoverableOf } from '../support/snapshot.ts';
import { killAt } from './support/crashes.ts';
import { LONG, PATIENCE } from './support/effort.ts';
import { itemsIn, lacksServers, smallProject, useServers } from './support/scenes.ts';

const SEED = Number(process.env.WT_ENV_SEED ?? 1);
const NAMES = ['a', 'b', 'c'];
const CONFIGS = [
  {},
  { include: ['.env', 'secrets/'] },
  { ports: { PORT: { default: 3000, pool: '9310-9330' } } },
  { env: { CALLBACK: '${WT_HOST}:${PORT}' }, symlink: ['secrets'] },
  { ports: { DEBUG_PORT: 9229 }, include: ['.env', 'secrets/'], setup: ['true'] },
];
const MOMENTS = [
  'before journal done ports #1',
  'before journal done env-file:.env #1',
  'during request create database #1',
];

/**
 * What the user believes. A tree has `texts` that the user wrote into it; while it is up, it also has a
 * `database` with `rows`, and a `port`. While its app runs, it has that app's `url` and `pid`.
 */
class World {
  trees = new Map();
  /** What the user wrote into trees that `rm` has removed. */
  recoverable = [];
  serial = 0;

  constructor(project, postgres) {
    Object.assign(this, project, { postgres });
  }

  at = (path) => new Checkout(this.sandbox, path);
  home = (name) => `${this.repo.path}.worktrees/${name}`;

  noteUp(tree, { worktree }) {
    const [database, port] = [worktree.databases.DATABASE_URL, worktree.ports.PORT];
    expect([database, port]).toEqual([tree.database ?? database, tree.port ?? port]);
    Object.assign(tree, { database, port, rows: tree.rows ?? ['from main'] });
  }

  noteStopped = (tree) => Object.assign(tree, { url: undefined, pid: undefined });

  noteDown = (tree) =>
    Object.assign(this.noteStopped(tree), {
      database: undefined,
      port: undefined,
      rows: undefined,
      isPartial: false,
    });

  forget(name) {
    this.trees.delete(name);
    this.repo.git('branch', '-D', name);
  }

  edit(tree, path) {
    if (path !== 'notes.log' && !this.at(tree.path).has(path)) return;
    const text = `MINE_${++this.serial}=1`;
    appendFileSync(this.at(tree.path).file(path), `${text}\n`);
    tree.texts.push(text);
  }

  async check() {
    const trees = [...this.trees.values()];
    const up = trees.filter(({ database }) => database);
    const ports = up.flatMap(({ port }) => port ?? []);
    expect(new Set(['shop', ...up.map(({ database }) => database)]).size).toBe(up.length + 1);
    expect(new Set([3000, ...ports]).size).toBe(ports.length + 1);
    expect(Object.keys(claimsOf(this.sandbox))).toEqual(
      expect.arrayContaining(ports.map((port) => `port/${port}`)),
    );
    for (const { path, database, port, rows } of up) {
      const { DATABASE_URL, PORT } = this.at(path).values();
      expect([DATABASE_URL, Number(PORT)]).toEqual([this.postgres.url(database), port ?? Number(PORT)]);
      expect(await itemsIn(this.postgres, database)).toEqual(rows.toSorted());
    }
    for (const { url, pid } of up) if (url) expect(await pageAt(url)).toBe(pid);
    for (const { path, texts } of trees) {
      const content = Object.values(filesOf(path)).join('\n');
      expect(texts.filter((text) => !content.includes(text))).toEqual([]);
      expect(this.at(path).git('status', '--porcelain')).toBe('');
    }
    const kept = recoverableOf(this.sandbox).join('\n');
    expect(this.recoverable.filter((text) => !kept.includes(text))).toEqual([]);
    expect(await itemsIn(this.postgres, 'shop')).toEqual(['from main']);
  }
}

/** What can happen to a name that has no worktree. The name's path may have had one before. */
const BIRTHS = {
  async new(world, name) {
    world.trees.set(name, { path: world.home(name), texts: [] });
    world.noteUp(world.trees.get(name), await world.repo.json(['new', name]));
  },
  gitAdd(world, name) {
    world.trees.set(name, { path: world.repo.addWorktree(name, world.home(name)).path, texts: [] });
  },
  copiedByHost(world, name) {
    BIRTHS.gitAdd(world, name);
    world.at(world.home(name)).write({ '.env': world.repo.read('.env') });
  },
};

const up = async (world, tree) => world.noteUp(tree, await world.at(tree.path).json(['up']));

const EVENTS = {
  up,
  upOnceMore: up,
  async killedUp(world, tree, _name, choice) {
    if (tree.database || tree.isPartial) return;
    await killAt(MOMENTS[choice % MOMENTS.length], world.at(tree.path), ['up']);
    tree.isPartial = true;
  },
  async down(world, tree) {
    await world.at(tree.path).ok(['down']);
    world.noteDown(tree);
  },
  async rm(world, tree, name) {
    await world.repo.ok(['rm', name]);
    world.recoverable.push(...tree.texts);
    world.trees.delete(name);
  },
  async reset(world, tree) {
    if (!tree.database) return;
    await world.at(tree.path).ok(['db', 'reset']);
    tree.rows = ['from main'];
  },
  async insert(world, tree) {
    tree.rows?.push(`row ${++world.serial}`);
    if (tree.database)
      await world.postgres.query(tree.database, `insert into orders values ('${tree.rows.at(-1)}')`);
  },
  async start(world, tree) {
    if (!tree.database) return;
    const command = ['node', world.sandbox.file('server.js')];
    const { stdout } = await world.at(tree.path).ok(['start', '--', ...command]);
    const [url, pid] = [stdout.trim(), await pageAt(stdout.trim())];
    expect(url).toBe(`http://localhost:${world.at(tree.path).values().PORT}`);
    expect(pid).toEqual(url === tree.url && tree.startedIn === tree.path ? tree.pid : expect.any(String));
    Object.assign(tree, { url, pid, startedIn: tree.path });
  },
  async stop(world, tree) {
    expect((await world.repo.json(['stop', tree.path])).wasRunning).toBe(tree.url !== undefined);
    world.noteStopped(tree);
  },
  async gc(world) {
    await world.repo.ok(['gc']);
  },
  gitMove(world, tree) {
    const path = world.sandbox.file(`moved-${++world.serial}`);
    world.repo.git('worktree', 'move', tree.path, path);
    tree.path = path;
  },
  moveAndRepair(world, tree) {
    const path = world.sandbox.file(`moved-${++world.serial}`);
    renameSync(tree.path, path);
    world.repo.git('worktree', 'repair', path);
    tree.path = path;
  },
  gitRemove(world, tree, name) {
    world.repo.git('worktree', 'remove', '--force', tree.path);
    world.forget(name);
  },
  deleteAndPrune(world, tree, name) {
    rmSync(tree.path, { recursive: true });
    world.repo.git('worktree', 'prune');
    world.forget(name);
  },
  editEnv: (world, tree) => world.edit(tree, '.env'),
  editValues: (world, tree) => world.edit(tree, '.env.worktree'),
  writeNote: (world, tree) => world.edit(tree, 'notes.log'),
  editCopy(world, tree) {
    // Through a link, the edit would be the main checkout's.
    if ('secrets/' in filesOf(tree.path)) world.edit(tree, 'secrets/key');
  },
  changeConfig(world, _tree, _name, choice) {
    world.repo.write({ 'worktree.env.yaml': CONFIGS[choice % CONFIGS.length] });
    // A new pool moves the port at the next `up`.
    for (const tree of world.trees.values()) tree.port = undefined;
  },
};

const steps = fc.array(
  fc.tuple(
    fc.constantFrom(...NAMES),
    fc.constantFrom(...Object.keys(BIRTHS)),
    fc.constantFrom(...Object.keys(EVENTS)),
    fc.nat(14),
  ),
  { minLength: 45, maxLength: 45 },
);

describe.skipIf(lacksServers())('random sequences of commands, git moves, edits and config changes', () => {
  const servers = useServers();
  const sequences = fc.sample(steps, { seed: SEED, numRuns: LONG ? 30 : 3, unbiased: true });

  test.each(sequences.map((sequence, index) => [index, sequence]))(
    `share no resource, lose no file and leak nothing (seed ${SEED}, sequence %i)`,
    async (_index, sequence) => {
      const project = await smallProject(servers);
      const { repo, sandbox, look } = project;
      repo.git('rm', '--quiet', 'worktree.env.yaml');
      repo.commit({ '.gitignore': '.env\n*.log\nsecrets/\nworktree.env.yaml\n' });
      repo.write({ 'secrets/key': 'key\n', 'worktree.env.yaml': {} });
      sandbox.write({ 'server.js': SERVER });
      const before = await look();
      const world = new World(project, servers.postgres);
      const story = [];
      try {
        for (const [name, birth, event, choice] of sequence) {
          const tree = world.trees.get(name);
          story.push(`${tree ? event : birth} ${name} ${choice}`);
          await (tree ? EVENTS[event](world, tree, name, choice) : BIRTHS[birth](world, name));
          await world.check();
        }
        story.push('rm all, gc');
        for (const [name, tree] of world.trees) await EVENTS.rm(world, tree, name);
        await repo.write({ 'worktree.env.yaml': {} }).ok(['gc']);
        await sandbox.settle();
        await world.check();
        expect(await look()).toEqual(before);
      } catch (error) {
        error.message += `\nAfter: ${story.join('; ')}`;
        throw error;
      }
    },
    PATIENCE,
  );
});
