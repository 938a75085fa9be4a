import { parseConfig } from './parse-config.ts';

/** What one wrangler config says, at its top level and in its environments. */
export interface Worker {
  file: string;
  names: string[];
  /** The Workers that its bindings call. */
  calls: string[];
  /** Each Hyperdrive binding's different local connection strings, the top level's first. */
  hyperdrives: Map<string, string[]>;
}

type Table = Record<string, unknown>;

const tables = (value: unknown): Table[] =>
  [value].flat().filter((item): item is Table => typeof item === 'object' && item !== null);
const texts = (values: unknown[]): string[] => values.filter((value) => typeof value === 'string');

/** `undefined` for a file that cannot be parsed. */
export async function readWorker(file: string, text: string): Promise<Worker | undefined> {
  const [top] = tables((await parseConfig(file, text)).value);
  if (top === undefined) return undefined;
  const environments = Object.entries(tables(top.env)[0] ?? {});
  const levels = [top, ...tables(environments.map(([, level]) => level))];
  const entries = (key: string): Table[] => levels.flatMap((level) => tables(level[key]));
  const hyperdrives = new Map<string, string[]>();
  for (const { binding, localConnectionString: url } of entries('hyperdrive')) {
    if (typeof binding === 'string' && typeof url === 'string')
      hyperdrives.set(binding, [...new Set([...(hyperdrives.get(binding) ?? []), url])]);
  }
  const classes = [
    ...entries('durable_objects').flatMap(({ bindings }) => tables(bindings)),
    ...entries('workflows'),
  ];
  return {
    file,
    names: texts([...levels.map(({ name }) => name), ...environments.map(([name]) => `${top.name}-${name}`)]),
    calls: texts([
      ...[...entries('services'), ...entries('tail_consumers')].map(({ service }) => service),
      ...classes.map(({ script_name }) => script_name),
    ]),
    hyperdrives,
  };
}
