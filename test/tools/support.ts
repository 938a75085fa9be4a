import { symlinkSync } from 'node:fs';
import { join } from 'node:path';

export const webProgram = (name) => join(process.env.WT_ENV_TEST_WEB, 'node_modules/.bin', name);

/** Puts a program on the sandbox's PATH. */
export function install(sandbox, name, program = webProgram(name)) {
  symlinkSync(program, sandbox.file(`bin/${name}`));
}
