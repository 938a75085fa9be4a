#!/usr/bin/env node
// Runs the bundle from the bytecode that earlier runs of this command have left. See bytecode.ts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { orNothing } from '../shared/or-nothing.ts';
import { bytecodeFile, isDueForSaving, readBytecode, writeBytecode } from './bytecode.ts';

const BUNDLE = join(import.meta.dirname, 'main.js');

const source = readFileSync(BUNDLE);
const file = bytecodeFile(source, process.argv[2]?.match(/^[a-z][a-z-]{1,15}$/)?.[0] ?? 'other');
const known = orNothing(() => readBytecode(file));
const script = new Script(source.toString(), { filename: BUNDLE, cachedData: known?.data });
const runs = known && !script.cachedDataRejected ? known.runs : 0;
if (isDueForSaving(runs))
  process.once('exit', () => orNothing(() => writeBytecode(file, runs + 1, () => script.createCachedData())));
script.runInThisContext()(require, BUNDLE, import.meta.dirname);
