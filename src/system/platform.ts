import { existsSync } from 'node:fs';
import { type } from 'node:os';
import { linux } from './platform/linux.ts';
import { macos } from './platform/macos.ts';
import type { Platform } from './platform/types.ts';

/**
 * Which system's programs and conventions to use. Ask `process.platform` only about compiled code, such as
 * which native addon fits.
 */
export const IS_MAC = type() === 'Darwin';

/** Makes `cp` share blocks with the original. Apple's `cp -c` fails across volumes. */
export const CP_CLONE_FLAG = IS_MAC ? '-c' : '--reflink=auto';

/** A Linux sandbox may hide /proc. The macOS implementation then finds out what it can, and says what it cannot. */
export const platform: Platform = existsSync('/proc/self/stat') ? linux : macos;
