import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, lacks } from '../support/programs.ts';

const WEB = process.env.WT_ENV_TEST_WEB ?? '';

export const webProgram = (name) => WEB && findProgram(name, [join(WEB, 'node_modules/.bin')]);
export const lacksWebProgram = (name) => lacks(webProgram(name), `${name} in $WT_ENV_TEST_WEB`);

/** Puts a program on the sandbox's PATH. */
export function install(sandbox, name, program = webProgram(name)) {
  mkdirSync(sandbox.file('bin'), { recursive: true });
  symlinkSync(program, sandbox.file(`bin/${name}`));
}
