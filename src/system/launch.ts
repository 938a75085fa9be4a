#!/usr/bin/env node
// Runs the bundle from bytecode if there is any for this Node. Otherwise it has some made for the next command.
import { spawn } from 'node:child_process';
import { accessSync, constants, mkdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { orNothing } from '../shared/or-nothing.ts';
import { BUNDLE, bytecodeName, cacheDirectory, readBytecode } from './bytecode.ts';

function compileInBackground(directory: string): void {
  // Under `sudo`, the home directory may be another user's.
  if (statSync(homedir()).uid !== process.getuid?.()) return;
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  accessSync(directory, constants.W_OK);
  // V8 accepts bytecode only from a process with the same flags, so a plain Node makes it.
  const env = { ...process.env, NODE_OPTIONS: undefined, WT_ENV_OWNER: undefined };
  const args = [join(import.meta.dirname, 'compile.js'), directory];
  spawn(process.execPath, args, { cwd: '/', env, detached: true, stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}

function usersBytecode(name: string): Buffer | undefined {
  const bytecode = readBytecode(join(cacheDirectory(), name), process.getuid?.());
  if (!bytecode) process.once('exit', () => orNothing(() => compileInBackground(cacheDirectory())));
  return bytecode;
}

const source = readFileSync(BUNDLE);
const name = bytecodeName(source);
const cachedData = readBytecode(join(import.meta.dirname, name)) ?? orNothing(() => usersBytecode(name));
const script = new Script(source.toString(), { filename: BUNDLE, cachedData });
script.runInThisContext()(require, BUNDLE, import.meta.dirname);
