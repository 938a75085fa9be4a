#!/usr/bin/env node
// Runs the bundle from the bytecode that the build left beside it, which saves a third of a short command.
// Another version of Node rejects that and compiles the source as usual.
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

const filename = `${import.meta.dirname}/main.js`;
const script = new Script(readFileSync(filename, 'utf8'), {
  filename,
  cachedData: readFileSync(`${filename}.cache`),
});
script.runInThisContext()(require, filename, import.meta.dirname);
