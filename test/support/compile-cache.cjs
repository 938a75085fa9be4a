// Preloaded into package managers, which spend much of a small install on compiling their own code. It does
// for Node 20 what `module.enableCompileCache` does for later versions.
const fs = require('node:fs');
const Module = require('node:module');
const { dirname, isAbsolute, join } = require('node:path');
const { serialize, deserialize } = require('node:v8');
const { Script } = require('node:vm');
const { isMainThread } = require('node:worker_threads');

const folder = process.env.WT_ENV_TEST_COMPILE_CACHE;

function useCache() {
  const file = join(folder, isMainThread ? 'main' : 'worker');
  const cached = fs.existsSync(file) ? deserialize(fs.readFileSync(file)) : new Map();
  const compiled = new Map();
  const { _compile } = Module.prototype;
  Module.prototype._compile = function (source, filename, ...rest) {
    // Cached code cannot call `import()`. The large bundles do so only for plugins, which no test has.
    const imports = source.length < 1e6 && source.includes('import(');
    const isManagers = isAbsolute(filename) && !filename.includes('/wt-test-');
    if (imports || !isManagers) return _compile.call(this, source, filename, ...rest);
    const cachedData = cached.get(filename);
    const script = new Script(Module.wrap(source.replace(/^#!.*/, '')), {
      filename,
      cachedData,
    });
    if (!cachedData) compiled.set(filename, script);
    const require = Object.assign((id) => this.require(id), Module.createRequire(filename));
    return script
      .runInThisContext()
      .call(this.exports, this.exports, require, this, filename, dirname(filename));
  };
  process.once('exit', () => {
    if (compiled.size === 0) return;
    for (const [filename, script] of compiled) cached.set(filename, script.createCachedData());
    fs.writeFileSync(`${file}.${process.pid}`, serialize(cached));
    fs.renameSync(`${file}.${process.pid}`, file);
  });
}

if (Module.enableCompileCache) Module.enableCompileCache(folder);
else useCache();
