import { lstatSync, lutimesSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { describe, expect, test } from 'vitest';
import { sh } from '../support/compose.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';

test("a copy keeps its original's times, and so does a link", async () => {
  const repo = tempRepo({ '.gitignore': 'out/\n', '.worktreeinclude': 'out/\n' }, { 'out/app': 'built' });
  symlinkSync('app', repo.file('out/latest'));
  lutimesSync(repo.file('out/app'), 1_600_000_000, 1_500_000_000.25);
  lutimesSync(repo.file('out/latest'), 1_600_000_000, 1_400_000_000);
  const tree = await repo.provision('login');
  expect(['out/app', 'out/latest'].map((path) => lstatSync(tree.file(path)).mtimeMs)).toEqual([
    1_500_000_000_250, 1_400_000_000_000,
  ]);
  await tree.ok(['down']);
  expect(tree.has('out')).toBe(false);
});

const TOOLS = [
  {
    program: 'make',
    files: { Makefile: 'target/app: word\n\tmkdir -p target && cp word target/app\n' },
    saying: (word) => ({ word }),
    run: 'make --silent && cat target/app',
  },
  {
    program: 'cargo',
    files: { 'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\n' },
    saying: (word) => ({ 'src/main.rs': `fn main() { println!("${word}"); }\n` }),
    run: 'cargo run --quiet --offline',
  },
];

for (const { program, files, saying, run } of TOOLS) {
  describe.skipIf(lacks(findProgram(program), program))(`with a copied target/, ${program}`, () => {
    test("builds the worktree's own code, whenever and from whatever the main checkout was built", async () => {
      const repo = tempRepo(
        {
          '.gitignore': 'target/\nCargo.lock\n',
          '.worktreeinclude': 'target/\n',
          ...files,
          ...saying('main'),
        },
        {},
        { RUSTUP_HOME: process.env.RUSTUP_HOME ?? `${homedir()}/.rustup` },
      );
      const earlier = repo.addWorktree('earlier').commit(saying('earlier'));
      expect(await sh(repo.write(saying('uncommitted')), run)).toBe('uncommitted');
      await earlier.ok(['up']);
      await repo.ok(['new', 'later', '--base', 'head']);
      const later = repo.at('../shop.worktrees/later');
      expect([earlier.has('target'), later.has('target')]).toEqual([true, true]);
      expect([await sh(earlier, run), await sh(later, run)]).toEqual(['earlier', 'main']);
    });
  });
}

test("a CMake build directory, which would build the main checkout's sources, is named and not copied", async () => {
  const repo = tempRepo(
    { '.gitignore': 'build/\n', '.worktreeinclude': 'build/\n' },
    { 'build/debug/CMakeCache.txt': '', 'build/debug/Makefile': '', 'build/notes': '' },
  );
  const tree = repo.addWorktree('login');
  expect((await tree.json(['up'])).warnings).toEqual([{ kind: 'build-not-copied', subject: 'build/debug' }]);
  expect([tree.has('build/debug'), tree.has('build/notes')]).toEqual([false, true]);
});
