import type { Send } from './connection.ts';

export interface Marks {
  read(slot: number): Promise<string | undefined>;
  write(slot: number, mark: string): Promise<unknown>;
  /** Takes back what a flush has left of the mark. */
  clear(slot: number): Promise<unknown>;
}

export const MARK_KEY = 'wt-env:mark';

const libraryName = (slot: number): string => `wt_env_db_${slot}`;

/** A function library is saved and lost with the data, yet outlives the app's own `FLUSHDB`. */
const inLibraries = (send: Send): Marks => ({
  async read(slot) {
    const libraries = await send<unknown[]>('FUNCTION', 'LIST', 'LIBRARYNAME', libraryName(slot));
    return libraries.flat(3).find((field): field is string => String(field).startsWith('wt-env:'));
  },
  write(slot, mark) {
    const name = libraryName(slot);
    const fields = `function_name='${name}', callback=function() end, description='${mark}'`;
    return send('FUNCTION', 'LOAD', 'REPLACE', `#!lua name=${name}\nredis.register_function{${fields}}`);
  },
  clear: (slot) => send('FUNCTION', 'DELETE', libraryName(slot)),
});

function inKeys(send: Send): Marks {
  const inSlot = async (slot: number, ...command: string[]): Promise<string | undefined> => {
    await send('SELECT', String(slot));
    return (await send<string | null>(...command)) ?? undefined;
  };
  return {
    read: (slot) => inSlot(slot, 'GET', MARK_KEY),
    write: (slot, mark) => inSlot(slot, 'SET', MARK_KEY, mark),
    clear: (slot) => inSlot(slot, 'DEL', MARK_KEY),
  };
}

/** Servers before Redis 7, and users without the right to `FUNCTION`, get a key in the database instead. */
export async function marksOn(send: Send): Promise<Marks> {
  try {
    await send('FUNCTION', 'LIST', 'LIBRARYNAME', libraryName(0));
    return inLibraries(send);
  } catch (error) {
    if (/^(ERR unknown|NOPERM)/.test((error as Error).message)) return inKeys(send);
    throw error;
  }
}
