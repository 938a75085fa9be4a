import { join, relative } from 'node:path';
import { orNothing } from '../../../shared/or-nothing.ts';
import { isWithin } from '../../../shared/paths.ts';
import { readText } from '../../../system/files.ts';
import type { ComposeModel, ComposeService } from '../model.ts';
import { servicesOf, undoubled } from '../plan/topology.ts';
import { flagsOf, isConfigFileFlag } from '../plan/traefik/settings.ts';

/** Where Traefik looks, in its order. Its image works in `/`. */
const USUAL_PLACES = ['/etc/traefik', '/'].flatMap((folder) =>
  ['toml', 'yaml', 'yml'].map((ending) => join(folder, `traefik.${ending}`)),
);

function mountedText(model: ComposeModel, { volumes = [], configs = [] }: ComposeService, path: string) {
  const name = configs.find(({ source, target = source }) => join('/', target) === path)?.source;
  const { file, content } = model.configs?.[name ?? ''] ?? {};
  const mounted = volumes
    .filter(({ type, target }) => type === 'bind' && isWithin(target.replace(/\/$/, ''), path))
    .map(({ source = '', target }) => join(source, relative(target, path)));
  return content
    ? undoubled(content)
    : [file ?? [], mounted]
        .flat()
        .map((own) => readText(own))
        .find(Boolean);
}

async function parsed(path: string, text: string): Promise<unknown> {
  if (path.endsWith('.toml')) {
    const { getStaticTOMLValue, parseTOML } = await import('toml-eslint-parser');
    return orNothing(() => getStaticTOMLValue(parseTOML(text)));
  }
  const { parse } = await import('yaml');
  return orNothing(() => parse(text));
}

/** The config files that the stack gives to Traefik, by service. One that cannot be parsed is `null`. */
export async function readProxyFiles(model: ComposeModel): Promise<Record<string, unknown> | undefined> {
  const files: Record<string, unknown> = {};
  for (const [name, service] of servicesOf(model)) {
    if (!/traefik/i.test(JSON.stringify([name, service.image, service.command, service.entrypoint])))
      continue;
    const stated = flagsOf(service)
      .settings.filter(isConfigFileFlag)
      .map(({ value }) => join('/', String(value)));
    for (const path of [...stated, ...USUAL_PLACES]) {
      const text = mountedText(model, service, path);
      if (text !== undefined && !(name in files)) files[name] = (await parsed(path, text)) ?? null;
    }
  }
  return Object.keys(files).length > 0 ? files : undefined;
}
