// Preloaded with `node --import`, so that the product needs no switch of its own. It names the moment before
// and after each change that the process makes, lists those moments in CRASH_TRACE, and dies at CRASH_AT.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';

const { CRASH_AT, CRASH_TRACE } = process.env;
const trace = CRASH_TRACE && fs.openSync(CRASH_TRACE, 'w');
const counts = new Map();
const kill = process.kill.bind(process);

function reach(moment) {
  if (trace) fs.writeSync(trace, `${moment}\n`);
  if (moment === CRASH_AT) kill(process.pid, 'SIGKILL');
}

/** Steps run together, so a change is known by what it is and not by its place among all changes. */
function numbered(name) {
  counts.set(name, (counts.get(name) ?? 0) + 1);
  return `${name} #${counts.get(name)}`;
}

function journalWrite(text) {
  const line = JSON.parse(text.slice(0, text.indexOf('\n')));
  const [verb] = Object.keys(line);
  // A key may hold the sandbox's path, which differs from one scene to the next.
  return `journal ${verb} ${line[verb].key ?? line[verb]}`.replace(/\/.*\//, '/');
}

const CHANGES = 'appendFile writeFile copyFile rename symlink mkdir rm rmdir unlink'.split(' ');
let isNested = false;
for (const change of CHANGES) {
  const original = fs[`${change}Sync`];
  fs[`${change}Sync`] = (path, ...rest) => {
    const changesNothing =
      /\/(?:wt-env\/locks|\.cache\/wt-env|bytecode)\b/.test(path) ||
      (change === 'mkdir' && fs.existsSync(path)) ||
      (change === 'rm' && !fs.lstatSync(path, { throwIfNoEntry: false }));
    if (isNested || changesNothing) return original(path, ...rest);
    const isJournal = change === 'appendFile' && String(path).endsWith('.jsonl');
    const name = numbered(isJournal ? journalWrite(rest[0]) : change);
    reach(`before ${name}`);
    isNested = true;
    try {
      return original(path, ...rest);
    } finally {
      isNested = false;
      reach(`after ${name}`);
    }
  };
}

const GIT_CHANGE =
  / (worktree (?:add|remove)|reset|update-ref|update-index|sparse-checkout|submodule \w+|config --(?:file \/|worktree))/;
const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  const gitChange = program === 'git' && args.join(' ').match(GIT_CHANGE)?.[1];
  if (program === 'git' && !gitChange) return spawn(program, args, options);
  const name = numbered(gitChange ? `git ${gitChange.replace(/ --.*/, '')}` : 'program');
  reach(`before ${name}`);
  const child = spawn(program, args, options);
  // The process that `start` leaves behind does not end with the command.
  if (String(args[0]).endsWith('keeper-background.js')) reach(`during ${name}`);
  return child.on('exit', () => reach(`after ${name}`));
};

process.kill = (pid, signal) => {
  if (signal === 'SIGTERM') reach(`before ${numbered('signal')}`);
  return kill(pid, signal);
};

const REQUEST =
  /(?:create|drop) database|comment on|FLUSHDB|(?<=FUNCTION\r\n\$\d\r\n)(?:LOAD|DELETE)|^(?:POST|PUT|DELETE)\b/;
const { write } = net.Socket.prototype;
net.Socket.prototype.write = function (data, ...rest) {
  const request = this.fd === undefined && String(data).match(REQUEST);
  if (!request) return write.call(this, data, ...rest);
  const name = numbered(`request ${request[0]}`);
  const written = write.call(this, data, ...rest);
  // The request has left, so the server carries it out for a client that is dead.
  while (this.writableCorked) this.uncork();
  reach(`during ${name}`);
  return written;
};

syncBuiltinESMExports();
