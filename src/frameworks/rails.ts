import { dirname, join } from 'node:path';
import { databaseFamily, defaultsFile, type Expression, type Reader } from './found.ts';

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

export const railsDatabases: Reader = (text, path, { files, fixed }) => {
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
    if (url.variable && url.literal) files.push(defaultsFile(path, { [url.variable]: url.literal }));

    for (const [index, [line = '', value = '']] of all('database').entries()) {
      const { variable, literal } = parse(value);
      const lead = index === 0 ? prefix : `${prefix}${index + 1}`;
      if (adapter?.includes('sqlite')) {
        // Rails builds the test database from the schema.
        if (literal && mode === 'development' && !literal.startsWith('/'))
          files.push(defaultsFile(path, { [`${lead}_SQLITE_FILE`]: `sqlite:${join(directory, literal)}` }));
      } else if (variable) {
        files.push(defaultsFile(path, databaseFamily(variable, literal, adapter, field)));
      } else {
        const to = `database: <%= ENV.fetch("${lead}_DB_NAME", "${literal}") %>`;
        fixed.push({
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
