import { FRAMEWORKS, frameworkNamed, type TemplateName } from '../../frameworks/index.ts';
import type { Detected } from '../../shared/setup-reports.ts';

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

const isVariable = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);

function section(comment: string, lines: string[]): string {
  return lines.length > 1 ? [`# ${comment}`, ...lines].join('\n') : '';
}

/**
 * What was detected is written as comments. An explicit `clone` would also clone a colleague's remote
 * database, and an explicit port would go stale when the env files change.
 */
export function starterConfig(schema: string, detected: Detected, templates: string[]): string {
  const ports = Object.entries(detected.ports).filter(([name, port]) => port !== null && isVariable(name));
  const variables = [...new Set(detected.databases.map(({ variable }) => variable))].filter(isVariable);
  const sections = [
    `# yaml-language-server: $schema=${schema}\n# Every key is optional and refines what wt-env detects. To check: wt-env doctor`,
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
