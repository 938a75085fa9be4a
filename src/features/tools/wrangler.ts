import { dirname, join, relative, resolve } from 'node:path';
import { defaultsFile } from '../../frameworks/detect/config-files.ts';
import { isLocalHost } from '../../shared/local-host.ts';
import { ancestorsOf, isInside, isWithin, outermost } from '../../shared/paths.ts';
import { lstatIfPresent, readJson } from '../../system/files.ts';
import type { Manifest } from '../dependencies/packages/manifest.ts';
import type { EnvFile } from '../env/types.ts';
import type { Round } from '../feature.ts';
import type { Notice, SharedNotice } from '../notices.ts';
import { carrierIn, configFiles, isLinked, isNewVariable, textOf } from './files.ts';
import type { Scripts, Tool, ToolNeeds } from './tool.ts';
import type { Worker } from './wrangler-config.ts';

/** Whether wrangler is 4.40 or newer. Older ones know only `WRANGLER_HYPERDRIVE_…`, and may load only `.env`. */
function isRecent({ worktree: { root, source } }: Round, directory: string): boolean {
  const versions = [directory, ...ancestorsOf(directory).reverse(), '.'].flatMap((place) => {
    const { dependencies, devDependencies } = readJson<Manifest>(join(root, place, 'package.json')) ?? {};
    const installed = readJson<Manifest>(join(source, place, 'node_modules/wrangler/package.json'));
    return [devDependencies?.wrangler, dependencies?.wrangler, installed?.version];
  });
  const [, major, minor] =
    versions.map((version) => String(version).match(/(\d+)\.(\d+)/)).find(Boolean) ?? [];
  return Number(major) > 4 || (Number(major) === 4 && Number(minor) >= 40);
}

const carrierFor = (round: Round, directory: string): string | undefined =>
  carrierIn(round, directory, isRecent(round, directory) ? ['.env.local', '.env'] : ['.env', '.env.local']);

const isLocal = (url: string): boolean => URL.canParse(url) && isLocalHost(new URL(url).hostname);

/** Each `localConnectionString`, as the default of the variable that overrides it. */
function hyperdrives(round: Round, { file, hyperdrives: bindings }: Worker): ToolNeeds {
  const directory = dirname(file);
  const defaults = [...bindings].map(([binding, urls]): EnvFile => {
    const url = urls.find(isLocal) ?? urls[0];
    const [recent, old] = ['CLOUDFLARE', 'WRANGLER'].map(
      (prefix) => `${prefix}_HYPERDRIVE_LOCAL_CONNECTION_STRING_${binding}`,
    ) as [string, string];
    const [name, synonym] = isRecent(round, directory) ? [recent, old] : [old, recent];
    return {
      ...defaultsFile(file, { [name]: url }, directory),
      carrier: carrierFor(round, directory),
      synonym,
    };
  });
  const warnings = [...bindings]
    .filter(([, urls]) => urls.length > 1 && urls.some(isLocal))
    .map(([subject]): Notice => ({ kind: 'hyperdrive-environments', subject, detail: file }));
  const overridden = [...bindings.values()].flat().map((raw) => ({ path: file, raw }));
  return { defaults, overridden, warnings };
}

/**
 * Local Workers find each other by name, in one registry for the whole machine. The worktree gets its own, unless
 * that would only cut it off from another project's Workers.
 */
function registry(round: Round, workers: Worker[]): ToolNeeds {
  const own = new Set(workers.flatMap(({ names }) => names));
  const calls = workers.flatMap(({ names, calls }) => calls.filter((name) => !names.includes(name)));
  const outside = [...new Set(calls.filter((name) => !own.has(name)))];
  const callsItself = calls.some((name) => own.has(name));
  if (outside.length > 0 && !callsItself)
    return { shared: outside.map((subject): SharedNotice => ({ kind: 'outside-worker', subject })) };
  const path = '.wrangler/registry/';
  const folder = resolve(round.request.futureRoot ?? round.worktree.root, path);
  const carriers = callsItself ? workers.flatMap(({ file }) => carrierFor(round, dirname(file)) ?? []) : [];
  return {
    // The Vite plugin reads the second.
    values: { WRANGLER_REGISTRY_PATH: folder, MINIFLARE_REGISTRY_PATH: folder },
    lines: carriers.map((carrier) => ({ path: carrier, name: 'WRANGLER_REGISTRY_PATH' })),
    creates: isNewVariable(round, 'WRANGLER_REGISTRY_PATH') ? [{ path, step: 'env' }] : [],
    warnings: outside.map((subject): Notice => ({ kind: 'worker-out-of-reach', subject })),
  };
}

/** The main checkout's local data: beside each config, and wherever a script's `--persist-to` puts it. */
function localData(round: Round, configs: string[], scripts: Scripts): ToolNeeds {
  const { journal, listings } = round;
  const { root, source } = round.worktree;
  const stated = [...scripts].flatMap(([file, text]) =>
    [...text.matchAll(/--persist-to[ =]\\?["']?([^\s"'\\$;&|]+)(?=[\s"'\\;&|]|$)/g)].map(([, path = '']) => {
      const folder = resolve(root, file.endsWith('package.json') ? dirname(file) : '.', path);
      const isOutside = /^[/~]/.test(path) || !isInside(root, folder);
      return { file, path: isOutside ? path : relative(root, folder), isOutside };
    }),
  );
  const isIgnored = (path: string): boolean =>
    listings.ignoredInSource.some((entry) => entry.endsWith('/') && isWithin(entry.slice(0, -1), path));
  const isRecorded = (path: string): boolean => journal.entries.has(`wrangler-state:${path}`);
  const isMissing = (path: string): boolean =>
    !lstatIfPresent(join(root, path)) && !!lstatIfPresent(join(source, path)) && isIgnored(path);
  const paths = outermost([
    ...configs.map((file) => join(dirname(file), '.wrangler/state')),
    ...stated.filter(({ isOutside }) => !isOutside).map(({ path }) => path),
  ]).filter((path) => !isLinked(round, path) && (isRecorded(path) || isMissing(path)));
  return {
    effects: paths.map((path) => ({
      kind: 'wrangler-state',
      key: `wrangler-state:${path}`,
      step: 'databases',
      label: path,
      path,
    })),
    creates: paths
      .filter((path) => !isRecorded(path))
      .map((path) => ({ path: `${path}/`, step: 'databases' })),
    shared: stated
      .filter(({ isOutside }) => isOutside)
      .map(({ file, path }) => ({ kind: 'outside-data', subject: path, detail: file })),
  };
}

export const wrangler: Tool = async (round, scripts) => {
  const found = configFiles(round, 'wrangler');
  if (found.length === 0) return [];
  // Of several in one directory, wrangler takes .json, then .jsonc, then .toml.
  const files = [
    ...new Map(
      found
        .sort()
        .reverse()
        .map((file) => [dirname(file), file]),
    ).values(),
  ].reverse();
  const { readWorker } = await import('./wrangler-config.ts');
  const read = await Promise.all(files.map((file) => readWorker(file, textOf(round, file) ?? '')));
  const workers = read.filter((worker) => worker !== undefined);
  const unread = files.filter((_, index) => !read[index]);
  return [
    ...workers.map((worker) => hyperdrives(round, worker)),
    registry(round, workers),
    localData(round, files, scripts),
    { warnings: unread.map((subject) => ({ kind: 'unread-wrangler-config', subject })) },
  ];
};
