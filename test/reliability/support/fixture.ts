import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { PROJECT } from '../../support/sandbox.ts';
import { filesOf, journalsOf, snapshot } from '../../support/snapshot.ts';

// A stage is the world around a fixture. It has a sandbox, the project of a new fixture, the `places` that differ
// between machines with their markers, the oracle's `contents`, and `capture` and `restore` for what is in no file.

export const FIXTURES = join(PROJECT, 'test/fixtures/state');
export const VERSIONS = readdirSync(FIXTURES);

async function build(project, { sandbox, places: ownPlaces, contents, prepare }) {
  const places = [[sandbox.path, '{{SANDBOX}}'], ...ownPlaces];
  const fill = (text) =>
    places.reduce((result, [from, marker, value]) => result.replaceAll(marker, value ?? from), text);
  const blank = (text) => places.reduce((result, [from, marker]) => result.replaceAll(from, marker), text);
  const repo = sandbox.repository(project.tracked, project.local);
  await prepare?.(repo);
  const tree = repo.addWorktree('login').write(JSON.parse(fill(JSON.stringify(project.found))));
  // `down` leaves a submodule checked out, because it may hold work.
  tree.git('submodule', 'update', '--init', '--quiet');
  return { sandbox, repo, tree, fill, blank, look: () => snapshot(repo, contents) };
}

function filesIn(sandbox) {
  const files = { ...filesOf(sandbox.path, 'trees'), ...filesOf(sandbox.path, 'shop/.git') };
  return Object.entries(files).filter(([path]) => !/\/(index)?$/.test(path));
}

/** Runs this version's `up`, and saves everything that it wrote. Gives the folder. */
export async function writeFixture(name, stage) {
  const { sandbox, tree, blank } = await build(stage.project, stage);
  const folder = join(process.env.WT_ENV_NEW_FIXTURE ?? sandbox.path, name);
  const before = new Map(filesIn(sandbox));
  await tree.ok(['up']);
  await tree.ok(['claim-port', JSON.stringify({ use: 'listen', port: 6002, directory: '.' })]);
  const changed = filesIn(sandbox).filter(([path, content]) => before.get(path) !== content);
  const [journal] = journalsOf(sandbox);
  const surroundings = {
    project: stage.project,
    journal: journal.slice(sandbox.path.length + 1),
    files: Object.fromEntries(
      changed.map(([path, content]) => [path, path.endsWith('.db') ? '644 ' : content]),
    ),
    ...(await stage.capture(tree)),
  };
  const texts = {
    'journal.jsonl': readFileSync(journal, 'utf8'),
    'registry.json': sandbox.read('state/wt-env/registry.json'),
    'surroundings.json': `${JSON.stringify(surroundings, null, 2)}\n`,
  };
  mkdirSync(folder, { recursive: true });
  for (const [file, text] of Object.entries(texts)) {
    for (const path of [PROJECT, `${tmpdir()}/`, `${homedir()}/`, process.execPath])
      expect(blank(text)).not.toContain(path);
    writeFileSync(join(folder, `${file}.txt`), blank(text), { flag: 'wx' });
  }
  await tree.ok(['down']);
  return folder;
}

/** A worktree as the fixture's version left it, and the snapshot from before that `up`. */
export async function loadFixture(folder, stage) {
  const read = (name) => readFileSync(join(folder, `${name}.txt`), 'utf8');
  const scene = await build(JSON.parse(read('surroundings.json')).project, stage);
  const { sandbox, fill, look } = scene;
  const before = await look();
  const saved = JSON.parse(fill(read('surroundings.json')));
  sandbox.write({
    [saved.journal]: fill(read('journal.jsonl')),
    'state/wt-env/registry.json': fill(read('registry.json')),
  });
  for (const [path, content] of Object.entries(saved.files)) {
    const [, mode, rest] = content.match(/^(\S+) (.*)/s);
    mkdirSync(dirname(sandbox.file(path)), { recursive: true });
    rmSync(sandbox.file(path), { force: true });
    if (mode === '->') symlinkSync(rest, sandbox.file(path));
    else writeFileSync(sandbox.file(path), rest, { encoding: 'latin1', mode: Number.parseInt(mode, 8) });
  }
  await stage.restore(saved, scene);
  return { ...scene, before };
}

export async function expectReclaimed({ repo, tree, look, before }) {
  repo.git('worktree', 'remove', '--force', tree.path);
  await repo.ok(['gc']);
  const withoutWorktrees = ({ git, ...rest }) => ({ ...rest, files: {}, git: { ...git, worktrees: '' } });
  expect(withoutWorktrees(await look())).toEqual(withoutWorktrees(before));
}
