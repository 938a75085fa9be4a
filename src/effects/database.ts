import type { DatabaseAddress } from '../shared/database.ts';
import { asWtEnvError, WtEnvError } from '../shared/errors.ts';
import type { Content, Session } from '../system/databases/engine.ts';
import { serverName } from '../system/databases/failures.ts';
import { withSession } from '../system/databases/session.ts';
import { isInside } from '../system/files.ts';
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

function onServer<T>(
  { source, name }: DatabaseEffect,
  context: EffectContext,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  if (name === source.name) throw new WtEnvError(`${name} cannot be the private copy of itself.`);
  const { id: owner, signal } = context;
  const advance = (done: number, total: number): void => context.advance(done, total);
  const omitted = (what: string): void => context.output(`${name} lacks ${what}: this user may not copy it.`);
  return withSession({ source, name, owner, signal, advance, omitted }, work);
}

async function provide(
  effect: DatabaseEffect,
  context: EffectContext,
  session: Session,
  { afresh }: { afresh: boolean },
): Promise<void> {
  const { source, name, mode } = effect;
  await session.clearLeftovers();
  const state = await session.state();
  if (state === 'whole' && !afresh) return;
  if (state === 'foreign') {
    throw new WtEnvError(`${serverName(source)} already has ${name}, which this worktree did not make.`, {
      hint: 'wt-env neither uses nor drops it. Rename or remove it yourself, then run: wt-env up',
    });
  }
  const isMissing = mode === 'clone' && !(await session.sourceExists());
  await session.fill(isMissing ? 'empty' : mode, state);
  if (isMissing) context.notify({ kind: 'source-database-missing', subject: source.name });
}

/** Makes the database afresh. The old data stays until the new copy is complete. */
export async function resetDatabase(effect: DatabaseEffect, context: EffectContext): Promise<void> {
  await onServer(effect, context, (session) => provide(effect, context, session, { afresh: true }));
}

export const database: EffectKind<DatabaseEffect, DatabaseResult> = {
  livesIn: 'machine',

  async apply(effect, context, earlier) {
    let touched = earlier !== undefined && earlier.result?.touched !== false;
    try {
      await onServer(effect, context, (session) => {
        touched = true;
        return provide(effect, context, session, { afresh: false });
      });
      return { touched };
    } catch (error) {
      if (context.signal?.aborted) throw error;
      throw Object.assign(asWtEnvError(error), { partialResult: { touched } });
    }
  },

  inspect: (effect, _result, context) =>
    onServer(effect, context, async (session) => (await session.state()) === 'whole'),

  async revert({ effect, result }, context) {
    if (effect.source.engine === 'sqlite' && !context.present && isInside(context.root, effect.name)) return;
    let mayExist = result?.touched !== false;
    try {
      await onServer(effect, context, async (session) => {
        mayExist = true;
        await session.clearLeftovers();
        const state = await session.state();
        if (state === 'foreign') context.notify({ kind: 'not-ours', subject: effect.name });
        else if (state !== 'absent') await session.drop();
      });
    } catch (error) {
      // A server that we never reached holds nothing of ours, and need not run for us to leave.
      if (mayExist || context.signal?.aborted) throw error;
    }
  },
};
