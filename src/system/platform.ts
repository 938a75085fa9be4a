import { type } from 'node:os';

/**
 * Which system's programs and conventions to use. Ask `process.platform` only about compiled code, such as
 * which native addon fits.
 */
export const IS_MAC = type() === 'Darwin';

/** Makes `cp` share blocks with the original. Apple's `cp -c` may fail where the disk cannot do that. */
export const CP_CLONE_FLAG = IS_MAC ? '-c' : '--reflink=auto';
