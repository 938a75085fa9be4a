// Starting from V8's bytecode, rather than from source, saves a short command about a third of its time.
// Loading bytecode takes time too, so each command keeps only the functions that it has really called.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { writeAtomic } from './landing.ts';

/** A command's first run takes other paths than its second. Later, this share of its runs adds what they call. */
const FIRST_RUNS = 2;
const LATER_SHARE = 1 / 20;
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;
const CHECKSUM_BYTES = 4;

export interface Bytecode {
  data: Buffer;
  /** How many runs have added to it. */
  runs: number;
}

/** Not in the state directory: sandboxed agents may write there, and this file holds code. */
export function bytecodeFile(source: Buffer, command: string): string {
  const configured = process.env.XDG_CACHE_HOME;
  const caches = configured && isAbsolute(configured) ? configured : join(homedir(), '.cache');
  // V8 accepts bytecode only from a process with the same flags.
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv]
    .join(' ')
    .match(/(?<!\S)--(?!require|import|conditions)\S+/g);
  const build = crc32(flags?.join() ?? '', crc32(source));
  return join(caches, 'wt-env', `${process.version}-${process.arch}-${build}-${command}.bytecode`);
}

/** V8 does not notice damaged bytecode, and may crash on it. So a file starts with a checksum of the rest. */
const checksumOf = (rest: Buffer): Buffer => Buffer.from(Uint32Array.of(crc32(rest)).buffer);

/** `undefined` when the file is missing, damaged or another user's. */
export function readBytecode(file: string): Bytecode | undefined {
  if (statSync(file, { throwIfNoEntry: false })?.uid !== process.getuid?.()) return undefined;
  const bytes = readFileSync(file);
  const rest = bytes.subarray(CHECKSUM_BYTES);
  if (!bytes.subarray(0, CHECKSUM_BYTES).equals(checksumOf(rest))) return undefined;
  return { runs: rest.readUInt32LE(), data: rest.subarray(4) };
}

/** Saving takes about 12 ms, so most runs do not. */
export const isDueForSaving = (runs: number): boolean => runs < FIRST_RUNS || Math.random() < LATER_SHARE;

export function writeBytecode(file: string, runs: number, create: () => Buffer): void {
  // Under `sudo`, the home directory may be another user's.
  if (statSync(homedir()).uid !== process.getuid?.()) return;
  const directory = dirname(file);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const rest = Buffer.concat([Buffer.from(Uint32Array.of(runs).buffer), create()]);
  writeAtomic(file, Buffer.concat([checksumOf(rest), rest]), 0o600);
  // Each upgrade of Node or wt-env leaves files behind.
  for (const name of readdirSync(directory))
    if (Date.now() - statSync(join(directory, name)).mtimeMs > KEPT_MS) rmSync(join(directory, name));
}
