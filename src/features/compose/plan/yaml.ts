/** A value with one of Compose's merge tags. */
export class Tagged {
  constructor(
    readonly tag: '!override' | '!reset',
    readonly value: unknown,
  ) {}
}

export const RESET = new Tagged('!reset', null);
export const replacing = (value: unknown): Tagged => new Tagged('!override', value);

/** A map of the override. Undefined values, and maps with nothing in them, are left out of the file. */
export type Tree = Record<string, unknown>;
