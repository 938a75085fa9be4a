// Shows wt-env's own processes a Mac. `process.platform` stays, since native addons are Linux's.
// WT_ENV_TEST_REFUSED and WT_ENV_TEST_MISSING list programs that a sandbox refuses, or that are not there.
const { ChildProcess } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');

const script = process.argv[1] ?? '';
if (fs.existsSync(script) && /\/dist\/(cli|\w+-background)\.js$/.test(fs.realpathSync(script))) {
  os.type = () => 'Darwin';
  for (const name of ['existsSync', 'readdirSync', 'readFileSync', 'readlinkSync', 'writeFileSync']) {
    const real = fs[name];
    fs[name] = (path, ...rest) => real(/^\/proc(\/|$)/.test(path) ? `/absent${path}` : path, ...rest);
  }
  const inStore = (path) => String(path).replace(/(?<=\/wt-disk-\w+\/)disk/, 'store');
  // FUSE cannot open a file that another process is deleting, as happens to a lock. APFS can.
  for (const name of ['openSync', 'statSync', 'rmSync']) {
    const real = fs[name];
    fs[name] = (path, ...rest) => real(/\/wt-env\/locks\//.test(path) ? inStore(path) : path, ...rest);
  }

  // APFS has birth times, and FUSE passes none on from the folder in which it keeps the files.
  const { lstatSync } = fs;
  fs.lstatSync = (path, options) => {
    const stats = lstatSync(path, options);
    if (stats?.birthtimeMs !== 0) return stats;
    return Object.assign(stats, {
      birthtimeMs: lstatSync(inStore(path), { throwIfNoEntry: false })?.birthtimeMs ?? 0,
    });
  };
  const programs = `${__dirname}/bin`;
  if (!process.env.PATH?.includes(programs)) process.env.PATH += `:${programs}`;

  const { spawn } = ChildProcess.prototype;
  const isListed = (variable, program) => process.env[variable]?.split(' ').includes(program);
  ChildProcess.prototype.spawn = function (options) {
    // Node throws this one, where it reports a missing program through an event.
    if (isListed('WT_ENV_TEST_REFUSED', options.file))
      throw Object.assign(new Error('spawn EPERM'), { code: 'EPERM', errno: -1, syscall: 'spawn' });
    if (isListed('WT_ENV_TEST_MISSING', options.file)) options.file = `/absent/${options.file}`;
    return spawn.call(this, options);
  };
}
