import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type Metafile } from 'esbuild';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

/** Drivers try these inside `try`, for features that wt-env does not use. */
const optionalAddons = [
  'pg-native',
  'cpu-features',
  '*.node',
  '@node-rs/xxhash',
  '@opentelemetry/api',
  'kerberos',
  'snappy',
  'socks',
  'aws4',
  'gcp-metadata',
  'mongodb-client-encryption',
  '@mongodb-js/zstd',
  '@aws-sdk/credential-providers',
];

function bundledLicences(metafile: Metafile): string {
  const packages = Object.keys(metafile.inputs).flatMap(
    (input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
  );
  return [...new Set(packages)]
    .sort()
    .map((directory) => {
      const { name, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
      const texts = readdirSync(directory)
        .filter((file) => /^(licen[cs]e|notice)/i.test(file))
        .map((file) => readFileSync(join(directory, file), 'utf8'));
      return [`== ${name} (${license ?? 'see below'})`, ...texts].join('\n\n');
    })
    .join('\n\n');
}

rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts', background: 'src/cli/background.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  define: { __filename: 'import.meta.filename', __dirname: 'import.meta.dirname' },
  external: [...Object.keys(manifest.dependencies), ...optionalAddons],
  // The bundled CommonJS libraries call `require` for Node's own modules.
  banner: {
    js: "import{createRequire as __require_from}from'node:module';const require=__require_from(import.meta.url);",
  },
});
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', bundledLicences(metafile));
execFileSync('node_modules/.bin/tsc', ['-p', 'tsconfig.types.json'], { stdio: 'inherit' });
