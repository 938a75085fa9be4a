import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';

const PYTHON = '/usr/bin/python3';

/** `modules` are what is imported, and `packages` Debian's names for them. */
export function lacksPython(modules, packages) {
  const code = `import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, "${modules}".split())))`;
  return lacks(spawnSync(PYTHON, ['-c', code]).status === 0, `Python's ${modules} (Debian: ${packages})`);
}

/** A repository in which `python3` is Debian's, whatever a version manager has put on the PATH. */
export function pythonRepo(files, local = {}) {
  const repo = tempRepo(
    { '.gitignore': '.env\n__pycache__\n.pytest_cache\n.venv\nlocal_settings.py\n', ...files },
    local,
  );
  const bin = repo.sandbox.file('python-bin');
  mkdirSync(bin);
  symlinkSync(PYTHON, `${bin}/python3`);
  repo.sandbox.env.PATH = `${bin}:${repo.sandbox.env.PATH}`;
  return repo;
}

export const underRun = async (checkout, command, options?) =>
  (await checkout.ok(['run', '--', 'sh', '-c', command], options)).stdout.trim();

/** Makes a worktree, and types the start commands that it was given. */
export async function startNew(repo, name, options?) {
  const report = await repo.json(['new', name], options);
  const tree = repo.at(`../shop.worktrees/${name}`);
  return {
    ...report,
    tree,
    started: report.start.map((command) => tree.start('sh', ['-c', command], options)),
  };
}
