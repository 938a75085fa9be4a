import type { Namesake } from './driver.ts';

/**
 * What test runners add to a name: `test_NAME_1` (Django), `NAME-0` and `NAME_0` (Rails), `NAME_test_1` (Laravel),
 * `test_NAME_gw0` (pytest-xdist). A longer number, or two of them, is more likely the date of a backup.
 * The slash stands for the name.
 */
const TEST_FORM = /^(test_)?\/(_test|_shadow)*(([-_]|_gw)(0|[1-9]\d{0,2})(_test|_shadow)*)?$/;

/** Picks the names that contain `own`. `stemOf` removes what is not part of a name, such as a file's extension. */
export function namesakesAmong(
  names: string[],
  own: string,
  drop: (name: string) => Promise<void>,
  stemOf = (name: string): string => name,
): Namesake[] {
  // Some servers, and SQL without quotes, fold a name's case.
  const stem = stemOf(own).toLowerCase();
  return names.flatMap((name) => {
    const form = stemOf(name).toLowerCase().replace(stem, '/');
    if (!form.includes('/') || name.toLowerCase() === own.toLowerCase()) return [];
    return [{ name, drop: form !== '/' && TEST_FORM.test(form) ? () => drop(name) : undefined }];
  });
}
