import { constants } from 'node:fs';
import { join } from 'node:path';
import { listIfPresent, permits, readBytes } from '../../system/files.ts';

/** A directory of one of these names is output if `file` is beside it, and has `text` in it. */
type Rule = [directories: string, file: string | RegExp, text?: RegExp];

const RULES: Rule[] = [
  ['node_modules .next .nuxt .output .svelte-kit .astro .angular .turbo .nx .vite', 'package.json'],
  ['.parcel-cache .docusaurus .react-router .nyc_output .yarn/cache .yarn/unplugged', 'package.json'],
  ['node_modules', /^(?:pnpm-workspace\.yaml|deno\.jsonc?)$/],
  [
    'dist',
    'package.json',
    /\bdist\b|"(?:vite|astro|tsup|tsdown|unbuild|parcel|webpack|microbundle|@(?:nestjs|angular|vue)\/cli[\w-]*)[" ]/,
  ],
  ['.expo', 'package.json', /"expo"/],
  ['playwright-report test-results', /^playwright\.config\./],
  ['.terraform', /\.tf$/],
  [
    'build',
    'package.json',
    /"(?:react-scripts|@sveltejs\/kit|@(?:remix-run|react-router)\/dev|@docusaurus\/core)"/,
  ],
  ['.cache', 'package.json', /"gatsby"/],
  ['storybook-static', 'package.json', /storybook/],
  ['out', /^next\.config\./, /output\s*:\s*["']export/],
  ['__pycache__', /\.py$/],
  ['build dist', /^(?:pyproject\.toml|setup\.py)$/, /build-backend|setup\(/],
  ['vendor', 'composer.json'],
  ['vendor/bundle tmp/cache', 'Gemfile'],
  ['target', /^(?:Cargo\.toml|pom\.xml|build\.sbt|project\.clj)$/],
  ['build .gradle .kotlin .cxx', /^(?:build|settings)\.gradle(?:\.kts)?$/],
  ['_build', /^(?:mix\.exs|rebar\.config|dune-project)$/],
  ['_build', 'conf.py', /sphinx/i],
  ['deps .elixir_ls', 'mix.exs'],
  ['bin obj', /\.(?:cs|fs|vb)proj$/],
  ['Pods', 'Podfile'],
  ['.build', 'Package.swift'],
  ['build .dart_tool', 'pubspec.yaml'],
  ['.zig-cache zig-out', 'build.zig'],
  ['.stack-work dist-newstyle', /^stack\.yaml$|\.cabal$/],
];

/** Files that a tool leaves in a directory that it has made, by the directory's name. */
const MARKERS: [directory: RegExp, file: string][] = [
  [/env[^/]*$/, 'pyvenv.cfg'],
  [/\.egg-info$/, 'PKG-INFO'],
  [/(?:^|\/)vendor$/, 'modules.txt'],
  [/build[^/]*$/, 'CMakeCache.txt'],
  [/(?:^|\/)coverage$/, 'lcov.info'],
  [/(?:^|\/)coverage$/, 'coverage-final.json'],
  [/(?:^|\/)coverage$/, '.resultset.json'],
];

const CACHE_SIGNATURE = 'Signature: 8a477f597d28d172789f06886806bc55';

const OUTPUT_FILE =
  /\.(?:pyc|tsbuildinfo)$|(?:^|\/)(?:\.DS_Store|\.eslintcache|next-env\.d\.ts|\.pnp\.(?:c?js|loader\.mjs|data\.json)|\.yarn\/install-state\.gz)$|(?:^|\/)\.husky\/_\//;

const textOf = (path: string): string | undefined =>
  permits(path, constants.R_OK) ? readBytes(path)?.toString() : undefined;

function hasFile(directory: string, file: string | RegExp, text = /(?:)/): boolean {
  const names =
    typeof file === 'string' ? [file] : listIfPresent(directory).filter((name) => file.test(name));
  return names.flatMap((name) => textOf(join(directory, name)) ?? []).some((content) => text.test(content));
}

/** Whether a root-relative directory has a marker file which shows that a tool made it. */
export function isMarkedAsOutput(root: string, directory: string): boolean {
  return (
    textOf(join(root, directory, 'CACHEDIR.TAG'))?.startsWith(CACHE_SIGNATURE) ||
    MARKERS.some(
      ([name, file]) => name.test(directory) && permits(join(root, directory, file), constants.F_OK),
    )
  );
}

function isWrittenByTool(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  const rules: Rule[] = /^(?:dist|build|out|lib)$/.test(name)
    ? [
        ...RULES,
        [name, /^tsconfig.*\.json$/, new RegExp(`^(?!\\s*//).*"outDir"\\s*:\\s*"(?:\\./)?${name}/?"`, 'm')],
      ]
    : RULES;
  return rules.some(([directories, file, text]) =>
    directories
      .split(' ')
      .some((ending) => path.endsWith(`/${ending}`) && hasFile(path.slice(0, -ending.length), file, text)),
  );
}

/** Whether an install or a build makes this ignored path again. A directory ends in a slash; its name alone proves nothing. */
export function isOutput(root: string, path: string): boolean {
  if (OUTPUT_FILE.test(path)) return true;
  const directory = path.slice(0, -1);
  // Wrangler's folder has data too, which nothing makes again.
  if (`/${path}`.endsWith('/.wrangler/'))
    return listIfPresent(join(root, directory)).every((name) => /^(?:tmp|registry|deploy|cache)$/.test(name));
  return path.endsWith('/') && (isMarkedAsOutput(root, directory) || isWrittenByTool(join(root, directory)));
}
