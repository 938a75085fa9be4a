#!/usr/bin/env node
// Runs the bundle from the bytecode that earlier runs of this command have left. See bytecode.ts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { orNothing } from '../shared/or-nothing.ts';
import { bytecodeFile, isComplete, readBytecode, writeBytecode } from './bytecode.ts';

const BUNDLE = join(import.meta.dirname, 'main.js');

const source = readFileSync(BUNDLE);
const file = bytecodeFile(source, process.argv[2]?.match(/^[a-z]{2,12}$/)?.[0] ?? 'other');
const known = orNothing(() => readBytecode(file));
const script = new Script(source.toString(), { filename: BUNDLE, cachedData: known?.data });
// V8 rejects bytecode that was made under other flags. Such a run must not replace the usual one.
if (!isComplete(known) && !script.cachedDataRejected)
  process.once('exit', () =>
    orNothing(() => writeBytecode(file, (known?.runs ?? 0) + 1, () => script.createCachedData())),
  );
script.runInThisContext()(require, BUNDLE, import.meta.dirname);
