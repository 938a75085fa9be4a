/** Set by `npm run test:long`. */
export const LONG = Boolean(process.env.WT_ENV_LONG);

/** For tests that repeat commands some hundred times, perhaps on a busy machine. */
export const PATIENCE = (LONG ? 120 : 20) * 60_000;
