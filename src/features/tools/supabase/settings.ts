import { findLocalEndpoints } from '../../env/plan/urls.ts';
import type { ToolStack } from '../stacks.ts';

/** What one Supabase config says, with the variables that the CLI reads in the main checkout. */
export interface SupabaseSettings {
  projectId: string | undefined;
  ports: ToolStack['ports'];
  /** The local URLs, by the variable that overrides each. */
  urls: Record<string, string>;
}

/** The first version of the CLI in which a variable overrides the project id and the ports. */
export const FIRST_ISOLATED = '2.20.8';

interface PortSetting {
  /** Its spellings, the newest first. */
  keys: string[];
  usual?: number;
  /** Whether its service runs unless the config says otherwise. Absent for one that always runs. */
  isEnabled?: boolean;
}

const mail = (key: string): string[] => [`local_smtp.${key}`, `inbucket.${key}`];

const PORTS: PortSetting[] = [
  { keys: ['api.port'], usual: 54321 },
  { keys: ['db.port'], usual: 54322 },
  { keys: ['db.shadow_port'], usual: 54320 },
  { keys: ['db.pooler.port'], usual: 54329, isEnabled: false },
  { keys: ['studio.port'], usual: 54323, isEnabled: true },
  { keys: mail('port'), usual: 54324, isEnabled: true },
  { keys: mail('smtp_port'), isEnabled: true },
  { keys: mail('pop3_port'), isEnabled: true },
  { keys: ['analytics.port'], usual: 54327, isEnabled: true },
  { keys: ['analytics.vector_port'], isEnabled: true },
  { keys: ['edge_runtime.inspector_port'], usual: 8083, isEnabled: true },
];

/** Other sections hold maps of the user's own names, which no variable overrides. */
const HAS_URLS = /^(?:auth\.|api\.external_url$|studio\.api_url$)/;

const variableOf = (key: string): string => `SUPABASE_${key.toUpperCase().replaceAll('.', '_')}`;

/** Each value with its dotted key. */
function leavesOf(value: unknown, key = ''): [string, unknown][] {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return [[key, value]];
  return Object.entries(value).flatMap(([name, inner]) => leavesOf(inner, key ? `${key}.${name}` : name));
}

export function readSettings(config: unknown, variables: Map<string, string>): SupabaseSettings {
  const leaves = new Map(leavesOf(config));
  const resolve = (value: unknown): string => {
    const name = String(value).match(/^env\((.*)\)$/)?.[1];
    return name === undefined ? String(value) : (variables.get(name) ?? '');
  };
  /** A list reads as its variable would spell it, with commas. */
  const read = (key: string): string | undefined =>
    variables.get(variableOf(key)) ||
    (leaves.has(key) ? [leaves.get(key)].flat().map(resolve).join() : undefined);
  const first = (keys: string[]): string | undefined => keys.map(read).find((value) => value !== undefined);

  const ports = PORTS.flatMap(({ keys, usual, isEnabled }) => {
    const enabled = first(keys.map((key) => key.replace(/\w+$/, 'enabled'))) ?? String(isEnabled);
    const port = first(keys) ?? usual?.toString();
    if (port === undefined || port === '0' || (isEnabled !== undefined && enabled === 'false')) return [];
    return { original: Number(port) || undefined, variables: keys.map(variableOf) };
  });
  const urls = [...leaves.keys()].flatMap((key) => {
    const value = HAS_URLS.test(key) && /^[\w.]+$/.test(key) ? (read(key) ?? '') : '';
    // To an address with no port, the CLI adds the API's.
    return /:\d/.test(value) && findLocalEndpoints(value).length > 0 ? [[variableOf(key), value]] : [];
  });
  return { projectId: read('project_id'), ports, urls: Object.fromEntries(urls) };
}
