import { createHash } from 'node:crypto';
import type { RedisServerEffect } from '../effects/redis-server.ts';
import type { Recipe } from './recipe.ts';

/** A word of Redis's config. Every byte that could end it or its line is written as a code. */
export const quoted = (word: string): string =>
  `"${word.replace(/[^\w/.:@+=-]/gu, (char) => Buffer.from(char).toString('hex').replace(/../g, '\\x$&'))}"`;

/** The password of clients that name no user. */
export function defaultPassword({ logins }: RedisServerEffect, { isOpen }: Recipe): string | undefined {
  if (isOpen) return undefined;
  const plain = logins.filter(({ user }) => !user);
  // If every client names a user, the others are kept out with that user's password.
  return (plain.length > 0 ? plain : logins).find(({ password }) => password)?.password;
}

/** The lines that are the same wherever the server runs. */
export function configOf(effect: RedisServerEffect, recipe: Recipe): string[] {
  const password = defaultPassword(effect, recipe);
  const users = new Map<string, string[]>();
  for (const { user, password } of effect.logins) {
    const rule = password ? `#${createHash('sha256').update(password).digest('hex')}` : 'nopass';
    if (user) users.set(user, [...(users.get(user) ?? []), rule]);
  }
  const numbers = Object.values(effect.numbers).map((number) => (number ?? 0) + 1);
  return [
    `databases ${Math.max(recipe.databases, ...numbers)}`,
    // Every write reaches the log before its reply, so a crash loses nothing.
    'appendonly yes',
    'save ""',
    ...(password ? [`requirepass ${quoted(password)}`] : []),
    ...[...users].map(([user, rules]) => `user ${quoted(user)} on ${rules.join(' ')} ~* &* +@all`),
    ...recipe.modules.map((words) => `loadmodule ${words.map(quoted).join(' ')}`),
  ];
}
