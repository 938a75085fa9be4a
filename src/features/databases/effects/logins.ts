import type { EffectContext } from '../../../journal/effect.ts';
import type { DatabaseAddress } from '../address.ts';
import { LoginError } from '../drivers/failures.ts';

/**
 * Runs `work` with the recorded login. If the server refuses it, as after a change of password, the logins
 * that the env files have for that server now are tried.
 */
export async function withWorkingLogin<T>(
  recorded: DatabaseAddress,
  { presentLogins }: Pick<EffectContext, 'presentLogins'>,
  work: (address: DatabaseAddress) => Promise<T>,
): Promise<T> {
  try {
    return await work(recorded);
  } catch (error) {
    if (!(error instanceof LoginError)) throw error;
    for (const { user, password } of presentLogins?.(recorded) ?? []) {
      try {
        return await work({ ...recorded, user, password });
      } catch (later) {
        if (!(later instanceof LoginError)) throw later;
      }
    }
    throw error;
  }
}
