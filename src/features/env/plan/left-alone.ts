import { isPrivateName } from '../../databases/plan/choose.ts';
import { referencesInValue } from '../../databases/plan/from-url.ts';
import { type DatabaseReference, databaseKey } from '../../databases/plan/reference.ts';
import { isUnread } from '../../databases/plan/references.ts';
import { isSecretReference } from '../../databases/plan/unread.ts';
import type { SharedNotice } from '../../notices.ts';
import { holdsPort, isUnknownPort } from '../../ports/plan/port-use.ts';
import type { EnvFacts } from '../facts.ts';
import type { Needs } from './needs.ts';
import { SHELL } from './overlays.ts';
import { shellSettings } from './run-environment.ts';
import { findLocalEndpoints } from './urls.ts';
import type { Setting } from './view.ts';

/** What looks like a database or a port, and could be neither read nor moved. */
export function unreadValues(
  { config, context }: EnvFacts,
  { settings, ports, inContainers }: Needs,
): SharedNotice[] {
  const moved = new Set(ports.effect.wanted.map(({ key }) => Number(key)));
  // A server of the worktree's own stack is private whatever it speaks.
  const isInStack = ({ name, value, view }: Setting): boolean => {
    const beside = (part: string): string => view.value(name.replace(/[A-Z]+$/, part)) ?? '';
    const words = [...value.split(/[/@:;,=]/), beside('HOST')];
    const named = [...findLocalEndpoints(value).map(({ port }) => port), Number(beside('PORT'))];
    const isService =
      !isSecretReference(value) &&
      words.some((word) => inContainers.has(word) && !value.startsWith(`${word}:`));
    return isService || named.some((port) => moved.has(port));
  };
  const reasonFor = (setting: Setting): 'configured' | 'unread-database' | 'unread-port' | undefined => {
    if (isUnread(setting, context)) {
      if (isInStack(setting)) return undefined;
      return config.databases.get(setting.name) === 'shared' ? 'configured' : 'unread-database';
    }
    const isUnsure =
      isUnknownPort(setting) || (holdsPort(setting) === 'unsure' && !config.ports.has(setting.name));
    return isUnsure ? 'unread-port' : undefined;
  };
  const fromShell = new Set(settings.filter(({ file }) => file.path === SHELL).map(({ name }) => name));
  return settings
    .filter(({ name, file }) => file.mode !== 'production' && !config.env.has(name) && !fromShell.has(name))
    .flatMap((setting): SharedNotice[] => {
      const kind = reasonFor(setting);
      if (kind === 'configured') return [{ kind, subject: setting.name }];
      return kind ? [{ kind, subject: setting.name, detail: setting.file.path }] : [];
    });
}

/** The databases of the shell that were not cloned: remote ones, and those that we cannot read. */
export function shellDatabases(
  { inherited, context, identity }: EnvFacts,
  { settings, databases }: Needs,
): SharedNotice[] {
  const known = new Set(databases.named.map(databaseKey));
  const inFiles = new Set(settings.filter(({ value }) => value !== '').map(({ name }) => name));
  const isUnknown = ({ address }: DatabaseReference): boolean =>
    !known.has(databaseKey(address)) && !isPrivateName(address.name, identity.slug);
  return shellSettings(inherited).flatMap((setting): SharedNotice[] => {
    const { name, value } = setting;
    if (inFiles.has(name)) return [];
    if (isUnread(setting, context)) return [{ kind: 'unread-database', subject: name, detail: SHELL }];
    const isShared = value.includes('://') && referencesInValue(value, context.user).some(isUnknown);
    return isShared ? [{ kind: 'shell-database', subject: name }] : [];
  });
}
