import { basename } from 'node:path';
import { FRAMEWORKS, frameworkNamed, type TemplateName } from '../../frameworks/index.ts';
import type { Detected } from '../../shared/setup-reports.ts';

/** Ignored files that an install or an app needs, though they are not env files. */
const KEY_FILES = [
  /(?:^|\/)(?:\.npmrc|auth\.json)$/,
  ...FRAMEWORKS.flatMap(({ keyFiles }) => keyFiles ?? []),
];

export function templatesFor({ apps, composeFiles }: Detected, tracked: string[]): TemplateName[] {
  const names = [
    ...apps.map(({ framework }) => frameworkNamed(framework)?.template?.name),
    ...FRAMEWORKS.map(({ template }) => template?.isUsed?.(tracked) && template.name),
    tracked.includes('pnpm-workspace.yaml') &&
      tracked.some((path) => path.endsWith('/package.json')) &&
      'pnpm-monorepo',
    composeFiles.length > 0 && 'compose',
  ];
  return [...new Set(names.flatMap((name) => name || []))] as TemplateName[];
}

/** Any `include` replaces the default choice of env files, so the env files are listed too. */
export function includesFor(ignored: string[], envFiles: string[], hasIncludeFile: boolean): string[] {
  const keys = ignored.filter((path) => KEY_FILES.some((pattern) => pattern.test(path)));
  if (keys.length === 0 || hasIncludeFile) return [];
  const asPattern = (path: string): string => path.replace(/[*?[\\]|^[!#]/g, '\\$&');
  return [...new Set(['.env', ...envFiles.map((path) => basename(path)), ...keys])].map(asPattern);
}

const isVariable = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);
const asYaml = (text: string): string => (/^\.?[A-Za-z][\w./-]*$/.test(text) ? text : JSON.stringify(text));

function section(comment: string, lines: string[]): string {
  return lines.length > 1 ? [`# ${comment}`, ...lines].join('\n') : '';
}

/**
 * What was detected is written as comments. An explicit `clone` would also clone a colleague's remote
 * database, and an explicit port would go stale when the env files change.
 */
export function starterConfig(
  schema: string,
  detected: Detected,
  include: string[],
  templates: string[],
): string {
  const ports = Object.entries(detected.ports).filter(([name, port]) => port !== null && isVariable(name));
  const variables = [...new Set(detected.databases.map(({ variable }) => variable))].filter(isVariable);
  const sections = [
    `# yaml-language-server: $schema=${schema}\n# Every key is optional and refines what wt-env detects. To check: wt-env doctor`,
    section('Ignored files to copy. With this key, an env file is copied only if it is listed.', [
      'include:',
      ...include.map((pattern) => `  - ${asYaml(pattern)}`),
    ]),
    section("The main checkout's ports. Each moves, unless it is set to `shared`.", [
      '# ports:',
      ...ports.map(([name, port]) => `#   ${name}: ${port}`),
    ]),
    section('Each local database is cloned. The other choices are `empty` and `shared`.', [
      '# databases:',
      ...variables.map((name) => `#   ${name}: clone`),
    ]),
    ...templates.map((text) => text.trimEnd()),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}
