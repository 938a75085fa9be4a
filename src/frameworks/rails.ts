import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { databaseDefaults, defaultsFile, type Expression, namingSqlite } from './detect/config-files.ts';
import type { ConfigReader, Framework } from './framework.ts';
import { rack } from './rack.ts';

const PREFIXES = { development: 'DEV', test: 'TEST' };

/** Reads `shop`, `<%= ENV["DB"] %>`, `<%= ENV.fetch("DB", "shop") %>` and `<%= ENV.fetch("DB") { "shop" } %>`. */
function parse(value = ''): Expression {
  if (!value.includes('<%')) return { literal: value.replace(/^["']|["']$/g, '') || undefined };
  const [, variable, rest] = value.match(/^["']?<%=\s*ENV(?:\.fetch\(|\[)["'](\w+)["'](.*)%>["']?$/) ?? [];
  const [, quoted, number] = rest?.match(/["']([^"']*)["']|\b(\d+)\b/) ?? [];
  return { variable, literal: quoted ?? number };
}

/** Every `key: value` of a section, as the line and the value. The file is ERB, so no YAML parser reads it. */
const entries = (section: string, key: string): string[][] =>
  [...section.matchAll(new RegExp(`^ +(${key}: *(\\S.*?))(?: +#[^>\\r\\n]*| *)\\r?$`, 'gm'))].map((match) =>
    match.slice(1),
  );

const readDatabases: ConfigReader = (text, path, { envFiles, hardCoded }) => {
  const directory = dirname(dirname(path));
  const section = (name: string): string =>
    text.match(new RegExp(`^${name}:.*\\r?\\n((?:(?:[ \\t#].*)?\\r?\\n|[ \\t].*$)*)`, 'm'))?.[1] ?? '';
  for (const [mode, prefix] of Object.entries(PREFIXES)) {
    const [own, inherited] = [section(mode), section('default')];
    const all = (key: string): string[][] =>
      [entries(own, key), entries(inherited, key)].find((found) => found.length > 0) ?? [];
    const field = (key: string): Expression => parse(all(key === 'user' ? 'username' : key)[0]?.[1]);
    const adapter = field('adapter').literal;
    const url = field('url');
    if (url.variable && url.literal) envFiles.push(defaultsFile(path, { [url.variable]: url.literal }));

    for (const [index, [line = '', value = '']] of all('database').entries()) {
      const { variable, literal } = parse(value);
      const lead = index === 0 ? prefix : `${prefix}${index + 1}`;
      if (adapter?.includes('sqlite')) {
        // Rails builds the test database from the schema.
        if (literal && mode === 'development' && !literal.startsWith('/'))
          envFiles.push(namingSqlite(path, `${lead}_SQLITE_FILE`, join(directory, literal)));
      } else if (variable) {
        envFiles.push(databaseDefaults(path, { variable, literal }, adapter, field));
      } else {
        const to = `database: <%= ENV.fetch("${lead}_DB_NAME", "${literal}") %>`;
        hardCoded.push({
          kind: 'database-in-code',
          subject: literal ?? value,
          detail: path,
          edit: literal === undefined ? undefined : { file: path, from: line, to },
          directory,
          variable:
            index > 0 ? undefined : (url.variable ?? (mode === 'development' ? 'DATABASE_URL' : undefined)),
        });
      }
    }
  }
};

export const rails = {
  name: 'Rails',
  marker: {
    file: 'config.ru',
    server(directory) {
      if (!['bin/rails', 'config/application.rb'].some((path) => existsSync(join(directory, path)))) return;
      const start = ['bin/rails', 'server'];
      return { ...rack.marker.server(directory), port: 3000, readsPort: 'environment', start };
    },
  },
  configFiles: [{ endings: ['config/database.yml'], read: readDatabases }],
  namesDatabaseInCode: true,
  keyFiles: /(?:^|\/)config\/(?:master|credentials\/(?:development|test))\.key$/,
  template: { name: 'rails' as const },
} satisfies Framework;
