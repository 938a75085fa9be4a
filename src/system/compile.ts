// The program that writes the bundle's bytecode for this Node into a directory. See bytecode.ts.
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { setPriority } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { orNothing } from '../shared/or-nothing.ts';
import { BUNDLE, bytecodeName, checksumOf } from './bytecode.ts';
import { writeAtomic } from './landing.ts';

const KEPT_MS = 30 * 24 * 60 * 60 * 1000;
const [, , directory = '.', mode = '600'] = process.argv;

orNothing(() => setPriority(19));
const source = readFileSync(BUNDLE);
// Otherwise only the top level would be compiled, and each function on its first call.
setFlagsFromString('--no-lazy');
const script = new Script(source.toString(), { filename: BUNDLE });
setFlagsFromString('--lazy');
const bytecode = script.createCachedData();
const content = Buffer.concat([checksumOf(bytecode), bytecode]);
writeAtomic(join(directory, bytecodeName(source)), content, Number.parseInt(mode, 8));

// Each upgrade of Node or wt-env leaves a file behind.
for (const name of readdirSync(directory).filter((name) => /\.(bytecode|tmp)$/.test(name)))
  if (Date.now() - statSync(join(directory, name)).mtimeMs > KEPT_MS) rmSync(join(directory, name));
