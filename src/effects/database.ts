import { join, relative } from 'node:path';
import type { DatabaseAddress } from '../shared/database.ts';
import { AGAIN, asWtEnvError, WtEnvError } from '../shared/errors.ts';
import { isInside } from '../shared/paths.ts';
import type { Content, Session } from '../system/databases/engine.ts';
import { serverName } from '../system/databases/failures.ts';
import { withSession } from '../system/databases/session.ts';
import type { BaseEffect, EffectContext, EffectKind } from './effect.ts';

export interface DatabaseEffect extends BaseEffect {
  kind: 'database';
  source: DatabaseAddress;
  /** The private name. SQLite: the file's absolute path. Redis: the claimed number. */
  name: string;
  mode: Content;
  variables: string[];
}

export interface DatabaseResult {
  /** False only while no attempt has got as far as changing anything. */
  touched: boolean;
}

const TIDY_UP_MS = 2000;

/** A SQLite file of the checkout has the same place in the worktree, wherever that has been moved since. */
function nameNow({ source, name }: DatabaseEffect, context: EffectContext): string {
  const followsCheckout = source.engine === 'sqlite' && isInside(context.source, source.name);
  return followsCheckout ? join(context.root, relative(context.source, source.name)) : name;
}

function onServer<T>(
  effect: DatabaseEffect,
  context: EffectContext,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const { source } = effect;
  const name = nameNow(effect, context);
  if (name === source.name) throw new WtEnvError(`${name} cannot be the private copy of itself.`);
  const { id: owner, signal } = context;
  const advance = (done: number, total: number): void => context.advance(done, total);
  const omitted = (what: string): void => context.notify({ kind: 'not-copied', subject: name, detail: what });
  return withSession(
    { source, name, owner, worktree: context, signal, handOver: context.handOver, advance, omitted },
    work,
  );
}

function notOurs({ source, name }: DatabaseEffect, session: Session): WtEnvError {
  const adoption = session.adoption?.();
  const found =
    source.engine === 'sqlite' ? `${name} exists` : `${serverName(source)} has a database ${name}`;
  return new WtEnvError(`${found} without this worktree's mark, so wt-env neither uses nor drops it.`, {
    hint:
      `Move or delete it yourself, ${AGAIN}` +
      (adoption ? ` If this worktree's own tools made it afresh, mark it instead: ${adoption}` : ''),
  });
}

function behindLink({ name }: DatabaseEffect): WtEnvError {
  return new WtEnvError(`${name} is reached through a link, so it would not be this worktree's own.`, {
    hint: `Remove the link, or set this database to \`shared\` in worktree.env.yaml, ${AGAIN}`,
  });
}

/** Makes the copy whole. `onBegin` is called before the first change. */
async function provide(
  effect: DatabaseEffect,
  context: EffectContext,
  { afresh, onBegin }: { afresh: boolean; onBegin?: () => void },
): Promise<void> {
  let hasBegun = false;
  try {
    await onServer(effect, context, async (session) => {
      await session.clearLeftovers();
      const state = await session.state();
      if (!afresh && (state === 'whole' || state === 'local')) return;
      if (state === 'linked') throw behindLink(effect);
      if (state === 'foreign' || state === 'local') throw notOurs(effect, session);
      const isMissing = effect.mode === 'clone' && !(await session.sourceExists());
      hasBegun = true;
      onBegin?.();
      await session.fill(isMissing ? 'empty' : effect.mode, state);
      if (isMissing) context.notify({ kind: 'source-database-missing', subject: effect.source.name });
    });
  } catch (error) {
    // The server would go on copying without us. What this cannot clear in time, the next command does.
    const briefly = { ...context, signal: AbortSignal.timeout(TIDY_UP_MS) };
    if (hasBegun) await onServer(effect, briefly, (session) => session.clearLeftovers()).catch(() => {});
    throw error;
  }
}

/** Makes the database afresh. The old data stays until the new copy is complete. */
export function resetDatabase(effect: DatabaseEffect, context: EffectContext): Promise<void> {
  return provide(effect, context, { afresh: true });
}

export const database: EffectKind<DatabaseEffect, DatabaseResult> = {
  livesIn: 'machine',
  // A server goes on with a killed client's drop.
  revertsInSteps: true,

  async apply(effect, context, earlier) {
    let touched = earlier !== undefined && earlier.result?.touched !== false;
    try {
      await provide(effect, context, {
        afresh: false,
        onBegin: () => {
          touched = true;
        },
      });
      return { touched: true };
    } catch (error) {
      if (context.signal?.aborted) throw error;
      throw Object.assign(asWtEnvError(error), { partialResult: { touched } });
    }
  },

  inspect: (effect, _result, context) =>
    onServer(effect, context, async (session) => ['whole', 'local'].includes(await session.state())),

  async revert({ effect, result }, context) {
    const isInWorktree =
      effect.source.engine === 'sqlite' && isInside(context.root, nameNow(effect, context));
    if (isInWorktree && !context.present) return;
    let mayExist = result?.touched !== false;
    try {
      await onServer(effect, context, async (session) => {
        mayExist = true;
        await session.clearLeftovers();
        const state = await session.state();
        if (state === 'foreign' || state === 'linked')
          context.notify({ kind: 'not-ours', subject: effect.name });
        else if (state === 'whole' || state === 'partial') await session.drop(state);
      });
    } catch (error) {
      // A server that we never reached holds nothing of ours, and need not run for us to leave.
      if (mayExist || context.signal?.aborted) throw error;
    }
  },
};
