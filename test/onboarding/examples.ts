import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { PROJECT } from '../support/sandbox.ts';

export function copyExample(sandbox, name) {
  cpSync(join(PROJECT, 'examples', name), sandbox.file(name), { recursive: true });
  return sandbox.at(name);
}

/** Types every `sh` block of an example's README into one shell, which stops at the first failure. */
export async function followReadme(example) {
  const blocks = [...example.read('README.md').matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);
  // A file takes the output, so that a server left by a failure cannot hold the test open.
  const log = example.sandbox.file('readme.log');
  const script = `exec >"$1" 2>&1\n${blocks.join('').replaceAll(' && ', '; ')}`;
  const { status } = await example.exec('bash', ['-ec', script, 'readme', log]);
  const output = example.sandbox.read('readme.log');
  expect(status, output).toBe(0);
  return output;
}
