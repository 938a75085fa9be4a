import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { asMac, lacksMacSide } from '../support/macos.ts';
import { expectOwnPackages, installedWorkspace, NPM } from '../support/packages.ts';
import { findProgram, lacks } from '../support/programs.ts';

const NO_SPARES = { files: { 'worktree.env.yaml': 'spares: 0\n' } };
const BUSYBOX = findProgram('busybox');

/** Two copies of the main checkout's tree need no npm. Then an edit that keeps its date is left behind. */
async function expectProvenCopies({ sandbox, repo, calls }, env) {
  const provision = async (name) => {
    const tree = repo.addWorktree(name);
    await tree.ok(['up'], { env });
    return tree;
  };
  for (const name of ['first', 'second']) {
    const tree = await provision(name);
    await expectOwnPackages(tree);
    expect((await tree.json(['down'], { env })).warnings).toEqual([]);
  }
  expect(calls()).toEqual([]);
  const file = repo.file('node_modules/tool/index.js');
  const { atime, mtime } = statSync(file);
  appendFileSync(file, "module.exports = 'edited';\n");
  utimesSync(file, atime, mtime);
  await expectOwnPackages(await provision('third'));
  expect(calls()).toEqual([expect.stringMatching(/^install/)]);
  await sandbox.settle();
}

test("a tree is reused where a clone changes its source's change time", async () => {
  const workspace = await installedWorkspace(NPM, NO_SPARES);
  // The wait outlasts a tick of the filesystem's clock. The last argument is the target.
  workspace.sandbox.write({
    'bin/cp': `#!/bin/sh
      ${findProgram('cp')} "$@" || exit
      sleep 0.02
      while [ "$1" != -- ]; do shift; done
      while shift && [ $# -gt 1 ]; do find "$1" -type f -exec chmod u+r {} +; done`,
  });
  await expectProvenCopies(workspace);
});

test.skipIf(lacks(BUSYBOX, 'BusyBox (Debian: busybox-static)'))(
  "a tree is reused with BusyBox's find, grep and cp",
  async () => {
    const workspace = await installedWorkspace(NPM, NO_SPARES);
    const { sandbox } = workspace;
    mkdirSync(sandbox.file('busybox'));
    for (const name of ['find', 'grep', 'cp']) symlinkSync(BUSYBOX, sandbox.file(`busybox/${name}`));
    await expectProvenCopies(workspace, { PATH: `${sandbox.file('busybox')}:${sandbox.env.PATH}` });
  },
);

const hasSecondVolume = existsSync('/dev/shm') && statSync('/dev/shm').dev !== statSync(tmpdir()).dev;

test.skipIf(lacksMacSide() || !hasSecondVolume)(
  "a tree is copied to another volume, where Apple's cp -c fails",
  async () => {
    const { sandbox, repo, calls } = await installedWorkspace(NPM, NO_SPARES);
    asMac(sandbox);
    const volume = mkdtempSync('/dev/shm/wt-test-');
    onTestFinished(() => rmSync(volume, { recursive: true, force: true, maxRetries: 5 }));
    const tree = repo.addWorktree('far', `${volume}/far`);
    await tree.ok(['up']);
    expect([calls(), tree.read('node_modules/built/out.json')]).toEqual([[], '"built"']);
    await sandbox.settle();
  },
);
